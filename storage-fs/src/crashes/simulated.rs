//! A [`Disk`] in memory that counts its operations and fails at a chosen one.
//!
//! Like Android, it has no file locks.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::TryLockError;
use std::io::{self, ErrorKind};
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use super::media::{self, Cut, FileNode, FolderNode, Node, NodeId};
use crate::FsStorage;
use crate::disk::{Access, Disk, File, Info, Kind, Sharing, USUAL_MODE};

/// A write that meets any of these leaves half of its bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The process dies: this operation and all later ones do nothing.
    Kill,
    /// This operation fails with `EIO`.
    Io,
    /// This operation fails with `ENOSPC`, as do all later ones that need room.
    Full,
}

/// A sync in the code: its line, and for a folder, which one.
pub type SyncSite = (&'static Location<'static>, PathBuf);

#[derive(Clone)]
pub struct SimulatedDisk(Arc<Mutex<State>>);

#[derive(Clone, Default)]
struct State {
    nodes: Vec<Node>,
    operations: usize,
    fault: Option<(usize, Fault)>,
    /// Shared with every copy of this disk.
    syncs_seen: Arc<Mutex<BTreeSet<SyncSite>>>,
    skipped_sync: Option<SyncSite>,
}

impl SimulatedDisk {
    /// An empty disk, on which `skipped_sync` does nothing, as if it were not in the code.
    pub fn new(skipped_sync: Option<SyncSite>) -> Self {
        let nodes = vec![Node::Folder(FolderNode::default())];
        Self::holding(State {
            nodes,
            skipped_sync,
            ..State::default()
        })
    }

    fn holding(state: State) -> Self {
        Self(Arc::new(Mutex::new(state)))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The real storage, two folders deep on this disk.
    pub fn storage(&self) -> FsStorage {
        FsStorage {
            disk: Arc::new(self.clone()),
            folder: "/games/mine".into(),
        }
    }

    /// A copy that goes its own way, with no fault planned.
    pub fn fork(&self) -> Self {
        Self::holding(State {
            fault: None,
            ..self.state().clone()
        })
    }

    pub fn after_power_cut(&self, cut: Cut) -> Self {
        let disk = self.fork();
        disk.state().nodes = media::after(&self.state().nodes, cut);
        disk
    }

    /// Runs `work` with a fault at its operation number `at`, and tells whether it got that far.
    pub fn with_fault<T>(&self, at: usize, fault: Fault, work: impl FnOnce() -> T) -> (T, bool) {
        let at = self.state().operations + at;
        self.state().fault = Some((at, fault));
        let outcome = work();
        let mut state = self.state();
        state.fault = None;
        (outcome, state.operations > at)
    }

    pub fn syncs_seen(&self) -> BTreeSet<SyncSite> {
        self.state().syncs_seen.lock().unwrap().clone()
    }

    pub fn has_litter(&self) -> bool {
        let names = self.list(Path::new("/games/mine/.savekeep/main"));
        names
            .iter()
            .flatten()
            .any(|name| name.to_string_lossy().ends_with(".tmp"))
    }

    fn begin(&self, needs_room: bool) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        state.step(needs_room).map(|()| state)
    }
}

impl State {
    fn step(&mut self, needs_room: bool) -> io::Result<()> {
        let now = self.operations;
        self.operations += 1;
        match self.fault {
            Some((at, Fault::Kill)) if now >= at => Err(io::Error::other("killed")),
            Some((at, Fault::Io)) if now == at => Err(io::Error::other("I/O error")),
            Some((at, Fault::Full)) if now == at || now > at && needs_room => {
                Err(ErrorKind::StorageFull.into())
            }
            _ => Ok(()),
        }
    }

    fn fault_is_next(&self, fault: Fault) -> bool {
        self.fault == Some((self.operations, fault))
    }

    fn performs(&self, site: SyncSite) -> bool {
        self.syncs_seen.lock().unwrap().insert(site.clone());
        self.skipped_sync != Some(site)
    }

    fn find(&mut self, path: &Path) -> io::Result<NodeId> {
        path.iter().skip(1).try_fold(0, |folder, name| {
            let found = self.folder(folder)?.entries.get(name);
            found.copied().ok_or(ErrorKind::NotFound.into())
        })
    }

    fn folder(&mut self, node: NodeId) -> io::Result<&mut FolderNode> {
        match &mut self.nodes[node] {
            Node::Folder(folder) => Ok(folder),
            Node::File(_) => Err(ErrorKind::NotADirectory.into()),
        }
    }

    fn file(&mut self, node: NodeId) -> &mut FileNode {
        match &mut self.nodes[node] {
            Node::File(file) => file,
            Node::Folder(_) => panic!("a folder was opened as a file"),
        }
    }

    /// The file, with its time moved on.
    fn touch(&mut self, node: NodeId) -> &mut FileNode {
        let file = self.file(node);
        file.modified += Duration::from_secs(1);
        file
    }

    fn link(&mut self, path: &Path, node: Option<NodeId>) -> io::Result<()> {
        let parent = self.find(path.parent().unwrap())?;
        self.folder(parent)?
            .set(path.file_name().unwrap().into(), node);
        Ok(())
    }

    fn create(&mut self, path: &Path, node: Node) -> io::Result<NodeId> {
        if self.find(path).is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        let id = self.nodes.len();
        self.nodes.push(node);
        self.link(path, Some(id)).map(|()| id)
    }

    fn info(&self, node: NodeId) -> Info {
        let (kind, size, modified) = match &self.nodes[node] {
            Node::File(file) => (Kind::File, file.bytes.len() as u64, file.modified),
            Node::Folder(_) => (Kind::Folder, 0, SystemTime::UNIX_EPOCH),
        };
        Info {
            kind,
            size,
            modified,
            mode: USUAL_MODE,
        }
    }
}

impl Disk for SimulatedDisk {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>> {
        let node = match access {
            Access::Read | Access::Update => self.begin(false)?.find(path)?,
            Access::Create(_) => {
                let file = FileNode::new(Vec::new(), SystemTime::UNIX_EPOCH);
                self.begin(true)?.create(path, Node::File(file))?
            }
        };
        Ok(Box::new(Handle(self.clone(), node)))
    }

    fn info(&self, path: &Path) -> io::Result<Info> {
        let mut state = self.begin(false)?;
        state.find(path).map(|node| state.info(node))
    }

    fn resolve(&self, _: &Path) -> io::Result<PathBuf> {
        unreachable!("this disk has no links")
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let mut state = self.begin(false)?;
        let node = state.find(folder)?;
        Ok(state.folder(node)?.entries.keys().cloned().collect())
    }

    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        let mut path = PathBuf::new();
        for name in folder {
            path.push(name);
            let mut state = self.begin(true)?;
            if state.find(&path).is_err() {
                state.create(&path, Node::Folder(FolderNode::default()))?;
            }
        }
        Ok(())
    }

    fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        let mut state = self.begin(false)?;
        let node = state.find(folder)?;
        if state.performs((Location::caller(), folder.into())) {
            state.folder(node)?.sync();
        }
        Ok(())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.begin(true)?;
        let node = state.find(from)?;
        state.link(to, Some(node))?;
        state.link(from, None)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut state = self.begin(false)?;
        state.find(path)?;
        state.link(path, None)
    }
}

struct Handle(SimulatedDisk, NodeId);

impl File for Handle {
    fn info(&self) -> io::Result<Info> {
        Ok(self.0.begin(false)?.info(self.1))
    }

    fn read(&self, length: usize) -> io::Result<Vec<u8>> {
        let mut state = self.0.begin(false)?;
        let bytes = &state.file(self.1).bytes;
        Ok(bytes[..length.min(bytes.len())].to_vec())
    }

    fn write(&self, at: u64, bytes: &[u8]) -> io::Result<()> {
        let mut state = self.0.state();
        if [Fault::Kill, Fault::Io, Fault::Full]
            .iter()
            .any(|&fault| state.fault_is_next(fault))
        {
            state
                .touch(self.1)
                .write(at as usize, &bytes[..bytes.len() / 2]);
        }
        state.step(true)?;
        state.touch(self.1).write(at as usize, bytes);
        Ok(())
    }

    fn set_size(&self, size: u64) -> io::Result<()> {
        let grows = size > self.0.state().info(self.1).size;
        self.0.begin(grows)?.touch(self.1).set_size(size as usize);
        Ok(())
    }

    fn set_modified(&self, time: SystemTime) -> io::Result<()> {
        self.0.begin(false)?.file(self.1).modified = time;
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let mut state = self.0.state();
        if state.fault_is_next(Fault::Io) || state.fault_is_next(Fault::Full) {
            state.file(self.1).fail_sync();
        }
        state.step(false)?;
        if state.performs((Location::caller(), PathBuf::new())) {
            state.file(self.1).sync();
        }
        Ok(())
    }

    fn try_lock(&self, _: Sharing) -> Result<(), TryLockError> {
        Err(TryLockError::Error(ErrorKind::Unsupported.into()))
    }

    fn unlock(&self) {}
}
