//! The first byte of a value. The five ranges hold a small number in the tag itself.

pub const SMALL_INT_LAST: u8 = 0x7f;
pub const SHORT_TEXT: u8 = 0x80;
pub const SHORT_TEXT_LAST: u8 = 0x9f;
pub const SHORT_LIST: u8 = 0xa0;
pub const SHORT_LIST_LAST: u8 = 0xaf;
pub const SHORT_RECORD: u8 = 0xb0;
pub const SHORT_RECORD_LAST: u8 = 0xcf;
pub const SHORT_NAME: u8 = 0xd0;
pub const SHORT_NAME_LAST: u8 = 0xe7;

pub const NULL: u8 = 0xe8;
pub const FALSE: u8 = 0xe9;
pub const TRUE: u8 = 0xea;
pub const SOME: u8 = 0xeb;
pub const U8: u8 = 0xec;
pub const U16: u8 = 0xed;
pub const U32: u8 = 0xee;
pub const U64: u8 = 0xef;
pub const U128: u8 = 0xf0;
pub const I8: u8 = 0xf1;
pub const I16: u8 = 0xf2;
pub const I32: u8 = 0xf3;
pub const I64: u8 = 0xf4;
pub const I128: u8 = 0xf5;
pub const F32: u8 = 0xf6;
pub const F64: u8 = 0xf7;
pub const TEXT: u8 = 0xf8;
pub const BYTES: u8 = 0xf9;
pub const LIST: u8 = 0xfa;
pub const MAP: u8 = 0xfb;
pub const RECORD: u8 = 0xfc;
pub const NAME: u8 = 0xfd;
