// Command square prints the squares of three numbers, computed by ggml.
package main

// #cgo pkg-config: ggml
// #include <ggml-cpu.h>
import "C"

import (
	"fmt"
	"log"
	"unsafe"
)

func square(values []float32) ([]float32, error) {
	// The context holds the input, the result and the graph.
	context := C.ggml_init(C.struct_ggml_init_params{mem_size: C.size_t(2*4*len(values) + 1<<20)})
	defer C.ggml_free(context)
	x := C.ggml_new_tensor_1d(context, C.GGML_TYPE_F32, C.int64_t(len(values)))
	copy(unsafe.Slice((*float32)(x.data), len(values)), values)

	product := C.ggml_mul(context, x, x)
	graph := C.ggml_new_graph(context)
	C.ggml_build_forward_expand(graph, product)
	status := C.ggml_graph_compute_with_ctx(context, graph, 1)
	if status != C.GGML_STATUS_SUCCESS {
		return nil, fmt.Errorf("ggml could not compute the graph: status %d", status)
	}

	squares := make([]float32, len(values))
	copy(squares, unsafe.Slice((*float32)(product.data), len(values)))
	return squares, nil
}

func main() {
	squares, err := square([]float32{1, 2, 3})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(squares)
}
