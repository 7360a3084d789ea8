#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| crumbtrail_fuzz::records::check(input));
