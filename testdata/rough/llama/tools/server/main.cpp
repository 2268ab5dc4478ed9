int llama_server();

int main() { return llama_server(); }
