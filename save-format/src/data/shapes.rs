//! The table of shapes. A shape is a struct's field names in order, or one variant's name.

use std::borrow::Cow;
use std::collections::HashMap;

use super::Fault;

pub(crate) type Shape = Box<[Cow<'static, str>]>;

/// One byte can stand for a whole name, so this bounds how far data can expand.
const MAX_NAME: usize = 255;

/// A shape or a name can take one byte in a file and dozens in memory, so their counts are capped.
const MAX_SHAPES: usize = 1 << 18;
const MAX_NAMES: usize = 1 << 20;

/// The names that a struct has written so far, as a node in a tree of all such prefixes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Prefix(u32);

/// Gives each distinct run of names a number, while a value is being written.
pub(super) struct ShapeFinder {
    /// Steps taken lately, found by the name's address, so that most fields cost one comparison.
    recent: Box<[Link; RECENT]>,
    children: HashMap<(Prefix, &'static str), Prefix>,
    nodes: Vec<Node>,
    pub shapes: Vec<Shape>,
}

const RECENT: usize = 512;

#[derive(Clone, Copy)]
struct Link {
    name: &'static str,
    from: Prefix,
    to: Prefix,
}

struct Node {
    parent: Prefix,
    name: &'static str,
    shape: Option<u32>,
}

impl Prefix {
    pub const EMPTY: Self = Self(0);
}

impl ShapeFinder {
    pub fn new() -> Self {
        let unused = Link {
            name: "",
            from: Prefix(u32::MAX),
            to: Prefix::EMPTY,
        };
        let root = Node {
            parent: Prefix::EMPTY,
            name: "",
            shape: None,
        };
        Self {
            recent: Box::new([unused; RECENT]),
            children: HashMap::new(),
            nodes: vec![root],
            shapes: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn extend(&mut self, from: Prefix, name: &'static str) -> Result<Prefix, Fault> {
        let index = (name.as_ptr().addr() + from.0 as usize * 37) % RECENT;
        let link = &self.recent[index];
        if link.from == from && std::ptr::eq(link.name, name) {
            return Ok(link.to);
        }
        self.extend_by_text(from, name, index)
    }

    #[cold]
    fn extend_by_text(
        &mut self,
        from: Prefix,
        name: &'static str,
        index: usize,
    ) -> Result<Prefix, Fault> {
        if name.len() > MAX_NAME {
            return Err(Fault::new(format!("a name is over {MAX_NAME} bytes long")));
        }
        let to = *self.children.entry((from, name)).or_insert_with(|| {
            self.nodes.push(Node {
                parent: from,
                name,
                shape: None,
            });
            Prefix(self.nodes.len() as u32 - 1)
        });
        self.recent[index] = Link { name, from, to };
        Ok(to)
    }

    /// The number of the shape that has exactly these names.
    #[inline(always)]
    pub fn finish(&mut self, names: Prefix) -> usize {
        match self.nodes[names.0 as usize].shape {
            Some(shape) => shape as usize,
            None => self.add_shape(names),
        }
    }

    #[cold]
    fn add_shape(&mut self, last: Prefix) -> usize {
        let mut names = Vec::new();
        let mut prefix = last;
        while prefix != Prefix::EMPTY {
            let node = &self.nodes[prefix.0 as usize];
            names.push(Cow::Borrowed(node.name));
            prefix = node.parent;
        }
        names.reverse();
        let number = self.shapes.len();
        self.shapes.push(names.into());
        self.nodes[last.0 as usize].shape = Some(number as u32);
        number
    }
}

pub(super) fn pack(shapes: &[Shape]) -> Result<Vec<u8>, Fault> {
    let names: usize = shapes.iter().map(|names| names.len()).sum();
    if shapes.len() > MAX_SHAPES || names > MAX_NAMES {
        return Err(Fault::new(format!(
            "its structs have over {MAX_SHAPES} different sets of fields, or over {MAX_NAMES} \
             fields in those sets"
        )));
    }
    let table = bincode::encode_to_vec(shapes, bincode::config::standard());
    Ok(table.expect("lists of text always encode"))
}

/// Reads piece by piece, because bincode would allocate whatever length a list claims.
pub(super) fn unpack(mut table: &[u8]) -> Option<Vec<Shape>> {
    fn next<'a, T: bincode::BorrowDecode<'a, ()>>(bytes: &mut &'a [u8]) -> Option<T> {
        let config = bincode::config::standard();
        let (value, length) = bincode::borrow_decode_from_slice(bytes, config).ok()?;
        *bytes = &bytes[length..];
        Some(value)
    }
    fn count(table: &mut &[u8], left: &mut usize) -> Option<usize> {
        let count = next::<u32>(table)? as usize;
        *left = left.checked_sub(count)?;
        Some(count)
    }
    fn shape(table: &mut &[u8], names_left: &mut usize) -> Option<Shape> {
        let names = (0..count(table, names_left)?).map(|_| {
            let name = next::<&str>(table).filter(|name| name.len() <= MAX_NAME)?;
            Some(Cow::Owned(name.to_owned()))
        });
        names.collect()
    }
    let (mut shapes_left, mut names_left) = (MAX_SHAPES, MAX_NAMES);
    let shapes =
        (0..count(&mut table, &mut shapes_left)?).map(|_| shape(&mut table, &mut names_left));
    shapes.collect::<Option<_>>().filter(|_| table.is_empty())
}

#[test]
fn a_table_is_written_only_if_it_can_be_read() {
    let table = |shapes, names| pack(&vec![vec!["".into(); names].into(); shapes]);
    assert!(unpack(&table(MAX_SHAPES, MAX_NAMES / MAX_SHAPES).unwrap()).is_some());
    assert!(table(MAX_SHAPES + 1, 0).is_err());
    assert!(table(1, MAX_NAMES + 1).is_err());
}
