// Prints the squares of three numbers, computed by ggml.
const { square } = require("./square.node");

console.log(square(Float32Array.of(1, 2, 3)).join(" "));
