//! Lays a world out on a grid, so that a world file needs no coordinates.

use std::collections::{HashMap, HashSet, VecDeque};

use savekeep_rooms::{Direction, RoomId, World};

use crate::protocol::Room;

type Cell = (i32, i32);

/// Walks out from the start, and puts each room where its exit points, or as near as is free.
pub fn draw(world: &World) -> Vec<Room> {
    let mut grid = Grid::default();
    // Starting again from every room also places those that no exit leads to.
    for first in [world.start()].into_iter().chain(world.rooms()) {
        grid.place(first.id, (0, 0));
        let mut queue = VecDeque::from([first]);
        while let Some(room) = queue.pop_front() {
            let (x, y) = grid.cells[&room.id];
            for (&direction, &to) in &room.exits {
                let (dx, dy) = step(direction);
                if grid.place(to, (x + dx, y + dy)) {
                    queue.extend(world.room(to));
                }
            }
        }
    }
    let west = grid.taken.iter().map(|cell| cell.0).min().unwrap_or(0);
    let north = grid.taken.iter().map(|cell| cell.1).min().unwrap_or(0);
    let rooms = world.rooms().map(|room| Room {
        id: room.id,
        name: room.name.clone(),
        description: room.description.clone(),
        exits: room.exits.clone(),
        picture: room.picture,
        x: grid.cells[&room.id].0 - west,
        y: grid.cells[&room.id].1 - north,
    });
    rooms.collect()
}

fn step(direction: Direction) -> Cell {
    match direction {
        Direction::North | Direction::Up => (0, -1),
        Direction::South | Direction::Down => (0, 1),
        Direction::East | Direction::In => (1, 0),
        Direction::West | Direction::Out => (-1, 0),
    }
}

#[derive(Default)]
struct Grid {
    cells: HashMap<RoomId, Cell>,
    taken: HashSet<Cell>,
}

impl Grid {
    /// Does nothing, and says so, if the room has a place already.
    fn place(&mut self, room: RoomId, (x, y): Cell) -> bool {
        if self.cells.contains_key(&room) {
            return false;
        }
        let ring = |distance: i32| {
            (-distance..=distance).rev().flat_map(move |dx| {
                let dy = distance - dx.abs();
                [(x + dx, y + dy), (x + dx, y - dy)]
            })
        };
        let mut outwards = (0..).flat_map(ring);
        let free = outwards.find(|cell| self.taken.insert(*cell));
        self.cells.insert(room, free.expect("the grid has no edge"));
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rooms_that_want_the_same_cell_or_have_no_way_in_get_their_own() {
        let room = |id, exits| {
            format!("[[room]]\nid = {id}\nname = 'a'\ndescription = 'b'\nexits = {{ {exits} }}\n")
        };
        let rooms = [(0, "n = 1, up = 2"), (1, "n = 0"), (2, ""), (3, "e = 3")];
        let rooms = rooms.map(|(id, exits)| room(id, exits)).concat();
        let world = World::parse(format!("start = 0\n{rooms}").as_bytes()).unwrap();
        let cells: Vec<_> = draw(&world).iter().map(|room| (room.x, room.y)).collect();
        assert_eq!(cells, [(0, 1), (0, 0), (1, 0), (1, 1)]);
    }
}
