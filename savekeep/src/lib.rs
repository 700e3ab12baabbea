//! Game saves that survive crashes, patches, full disks and second windows.
