package backend

// RPC computes on other machines, each of which runs ggml's RPC server.
var RPC = &Backend{Name: "rpc", Title: "RPC", Option: "GGML_RPC", AcceptsOption: true}
