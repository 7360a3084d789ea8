//! What a binary with glibc linked in has to do first, while there is only one thread.

#![allow(unsafe_code)]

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
