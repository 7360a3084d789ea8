//! Settings of the C libraries in the binary. Call these first, while there is only one thread.

#![allow(unsafe_code)]

/// SQLite sets up pools of memory that pay off over many queries. A hook makes one, and touching
/// their pages would be a twentieth of its time.
pub fn trim_sqlite() {
    use rusqlite::ffi::{SQLITE_CONFIG_LOOKASIDE, SQLITE_CONFIG_PAGECACHE, sqlite3_config};
    let (no_memory, none) = (std::ptr::null_mut::<u8>(), 0 as std::ffi::c_int);
    // SAFETY: there is no other thread yet, and each option gets the arguments that it documents.
    unsafe {
        sqlite3_config(SQLITE_CONFIG_PAGECACHE, no_memory, none, none);
        sqlite3_config(SQLITE_CONFIG_LOOKASIDE, none, none);
    }
}

/// A static glibc would load the system's name-service modules, and crash on those of another
/// version. It has `files` and `dns` built in.
pub fn resolve_names_without_modules() {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    {
        use std::ffi::{c_char, c_int};
        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
        }
        // SAFETY: there is no other thread yet, and the texts end in NUL and live forever.
        unsafe {
            __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr());
            __nss_configure_lookup(c"passwd".as_ptr(), c"files".as_ptr());
        }
    }
}
