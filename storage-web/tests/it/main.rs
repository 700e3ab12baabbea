//! `WebStorage` on a stand-in for `localStorage`. `scripts/browser.sh` runs it on the real one.

mod origin;
mod storage;
