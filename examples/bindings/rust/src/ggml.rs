//! The declarations of ggml that the example uses. bindgen can generate all of them from the tree's include/.
use std::ffi::c_void;
use std::os::raw::c_int;

pub const GGML_TYPE_F32: c_int = 0;
pub const GGML_STATUS_SUCCESS: c_int = 0;

#[repr(C)]
pub struct InitParams {
    pub mem_size: usize,
    pub mem_buffer: *mut c_void,
    pub no_alloc: bool,
}

/// Opaque, so that the example does not depend on the layout of `struct ggml_tensor`.
pub type Tensor = c_void;

extern "C" {
    pub fn ggml_init(params: InitParams) -> *mut c_void;
    pub fn ggml_free(context: *mut c_void);
    pub fn ggml_new_tensor_1d(context: *mut c_void, r#type: c_int, ne0: i64) -> *mut Tensor;
    pub fn ggml_get_data_f32(tensor: *const Tensor) -> *mut f32;
    pub fn ggml_mul(context: *mut c_void, a: *mut Tensor, b: *mut Tensor) -> *mut Tensor;
    pub fn ggml_new_graph(context: *mut c_void) -> *mut c_void;
    pub fn ggml_build_forward_expand(graph: *mut c_void, tensor: *mut Tensor);
    pub fn ggml_graph_compute_with_ctx(context: *mut c_void, graph: *mut c_void, threads: c_int) -> c_int;
}
