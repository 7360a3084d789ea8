//! A safetensors file, used where it lies.

use std::fs::File;
use std::io;
use std::ops::{Index, Range};
use std::path::Path;

use memmap2::Mmap;
use safetensors::tensor::{Dtype, Metadata, SafeTensors};

/// Mapped rather than read: half of the file is a table of words, of which a query needs a dozen
/// rows, and the other half is shared by all processes through the page cache.
pub struct Weights {
    map: Mmap,
    data_start: usize,
    header: Metadata,
}

/// Bytes of the [`Weights`] that are known to be in bounds and aligned.
pub struct Tensor(Range<usize>);

impl Weights {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        // SAFETY: the file must not change while it is mapped. It is in our own cache, and `fetch`
        // only ever replaces it by a rename, which leaves a mapped file as it was.
        #[allow(unsafe_code)]
        let map = unsafe { Mmap::map(&file) }?;

        let (header_len, header) = SafeTensors::read_metadata(&map).map_err(io::Error::other)?;
        Ok(Self {
            data_start: size_of::<u64>() + header_len,
            header,
            map,
        })
    }

    /// Finds the tensor of this name, which must hold `len` floats.
    pub fn tensor(&self, name: &str, len: usize) -> io::Result<Tensor> {
        let locate = || {
            let entry = self.header.info(name).filter(|e| e.dtype == Dtype::F32)?;
            let (start, end) = entry.data_offsets;
            let range = start.checked_add(self.data_start)?..end.checked_add(self.data_start)?;
            let floats: &[f32] = bytemuck::try_cast_slice(self.map.get(range.clone())?).ok()?;
            (floats.len() == len && cfg!(target_endian = "little")).then_some(Tensor(range))
        };
        locate().ok_or_else(|| io::Error::other(format!("it has no usable tensor {name}")))
    }
}

impl Index<&Tensor> for Weights {
    type Output = [f32];

    fn index(&self, tensor: &Tensor) -> &[f32] {
        bytemuck::cast_slice(&self.map[tensor.0.clone()])
    }
}
