//! Files and folders in two states at once: what programs see, and what is durable.
//!
//! The fault model. At a power cut each change that was not synced is kept or lost on its own, so
//! any reordering is possible. That goes for each sector of a write, for a file's size, and for
//! each entry of a folder: the two halves of a rename between folders can part. A sector that was
//! lost inside a file that grew holds zeros or noise. When a file's sync fails, its unsynced bytes
//! stay readable but never become durable, whatever later syncs say.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::SystemTime;

/// Far smaller than a real one, so that small saves tear too.
const SECTOR: usize = 16;

/// Which unsynced changes a power cut keeps.
#[derive(Debug, Clone, Copy)]
pub enum Cut {
    Nothing,
    /// Every name and size, but no bytes: the classic empty file after a rename.
    NamesOnly,
    Seeded(u64),
}

pub type NodeId = usize;

#[derive(Clone)]
pub enum Node {
    File(FileNode),
    Folder(FolderNode),
}

#[derive(Clone)]
pub struct FileNode {
    pub bytes: Vec<u8>,
    pub modified: SystemTime,
    durable: Vec<u8>,
    unsynced: Vec<Change>,
}

#[derive(Clone)]
enum Change {
    Size(usize),
    Bytes(usize, Vec<u8>),
}

#[derive(Clone, Default)]
pub struct FolderNode {
    pub entries: BTreeMap<OsString, NodeId>,
    durable: BTreeMap<OsString, NodeId>,
    unsynced: Vec<(OsString, Option<NodeId>)>,
}

impl FileNode {
    pub fn new(durable: Vec<u8>, modified: SystemTime) -> Self {
        Self {
            bytes: durable.clone(),
            modified,
            durable,
            unsynced: Vec::new(),
        }
    }

    pub fn set_size(&mut self, size: usize) {
        self.bytes.resize(size, 0);
        self.unsynced.push(Change::Size(size));
    }

    pub fn write(&mut self, at: usize, bytes: &[u8]) {
        self.set_size(self.bytes.len().max(at + bytes.len()));
        self.bytes[at..][..bytes.len()].copy_from_slice(bytes);
        self.unsynced.push(Change::Bytes(at, bytes.to_vec()));
    }

    pub fn sync(&mut self) {
        for change in self.unsynced.drain(..) {
            match change {
                Change::Size(size) => self.durable.resize(size, 0),
                Change::Bytes(at, bytes) => {
                    self.durable[at..][..bytes.len()].copy_from_slice(&bytes)
                }
            }
        }
    }

    pub fn fail_sync(&mut self) {
        self.unsynced
            .retain(|change| matches!(change, Change::Size(_)));
    }

    fn after(&self, cut: Cut, random: &mut fastrand::Rng) -> Self {
        let mut bytes = self.durable.clone();
        // Half of all files come through whole, or few cuts would get as far as a whole file.
        let whole = matches!(cut, Cut::Seeded(_)) && random.bool();
        for change in &self.unsynced {
            match (change, cut) {
                (Change::Size(size), _) if whole => bytes.resize(*size, 0),
                (Change::Size(size), Cut::NamesOnly) => bytes.resize(*size, 0),
                (Change::Size(size), Cut::Seeded(_)) if random.bool() => {
                    let part = random.usize(bytes.len().min(*size)..=*size);
                    let size = if random.bool() { *size } else { part };
                    let noise = if random.bool() { 255 } else { 0 };
                    bytes.resize_with(size, || random.u8(..=noise));
                }
                (Change::Bytes(at, new), Cut::Seeded(_)) => {
                    let sectors = bytes.get_mut(*at..).unwrap_or_default().chunks_mut(SECTOR);
                    for (old, new) in sectors.zip(new.chunks(SECTOR)) {
                        let length = old.len().min(new.len());
                        if whole || random.bool() {
                            old[..length].copy_from_slice(&new[..length]);
                        }
                    }
                }
                _ => {}
            }
        }
        Self::new(bytes, self.modified)
    }
}

impl FolderNode {
    pub fn set(&mut self, name: OsString, node: Option<NodeId>) {
        set(&mut self.entries, name.clone(), node);
        self.unsynced.push((name, node));
    }

    pub fn sync(&mut self) {
        self.durable.clone_from(&self.entries);
        self.unsynced.clear();
    }

    fn after(&self, cut: Cut, random: &mut fastrand::Rng) -> Self {
        let mut entries = self.durable.clone();
        for (name, node) in &self.unsynced {
            if matches!(cut, Cut::NamesOnly) || matches!(cut, Cut::Seeded(_)) && random.bool() {
                set(&mut entries, name.clone(), *node);
            }
        }
        Self {
            durable: entries.clone(),
            entries,
            unsynced: Vec::new(),
        }
    }
}

fn set(entries: &mut BTreeMap<OsString, NodeId>, name: OsString, node: Option<NodeId>) {
    match node {
        Some(node) => entries.insert(name, node),
        None => entries.remove(&name),
    };
}

/// What the disk holds when the power comes back.
pub fn after(nodes: &[Node], cut: Cut) -> Vec<Node> {
    let mut random = fastrand::Rng::with_seed(if let Cut::Seeded(seed) = cut { seed } else { 0 });
    let survivors = nodes.iter().map(|node| match node {
        Node::File(file) => Node::File(file.after(cut, &mut random)),
        Node::Folder(folder) => Node::Folder(folder.after(cut, &mut random)),
    });
    survivors.collect()
}
