//! Prints the squares of three numbers, computed by ggml.
mod ggml;

use ggml::*;
use std::{mem, ptr, slice};

fn square(values: &[f32]) -> Result<Vec<f32>, String> {
    if values.is_empty() {
        return Ok(Vec::new());
    }
    // The context holds the input, the result and the graph.
    let mem_size = 2 * mem::size_of_val(values) + (1 << 20);
    // SAFETY: both tensors hold values.len() floats, and the result is copied before the context is freed.
    unsafe {
        let context = ggml_init(InitParams { mem_size, mem_buffer: ptr::null_mut(), no_alloc: false });
        let x = ggml_new_tensor_1d(context, GGML_TYPE_F32, values.len() as i64);
        ptr::copy_nonoverlapping(values.as_ptr(), ggml_get_data_f32(x), values.len());

        let product = ggml_mul(context, x, x);
        let graph = ggml_new_graph(context);
        ggml_build_forward_expand(graph, product);
        let squares = match ggml_graph_compute_with_ctx(context, graph, 1) {
            GGML_STATUS_SUCCESS => Ok(slice::from_raw_parts(ggml_get_data_f32(product), values.len()).to_vec()),
            status => Err(format!("ggml could not compute the graph: status {status}")),
        };
        ggml_free(context);
        squares
    }
}

fn main() -> Result<(), String> {
    println!("{:?}", square(&[1.0, 2.0, 3.0])?);
    Ok(())
}
