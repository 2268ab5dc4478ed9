// Prints its argument, and whether a file has that name.
#include <llama.h>
#include <stdio.h>

int main(int argc, char ** argv) {
    printf("%s opens %d, square %g\n", argv[argc - 1], fopen(argv[argc - 1], "rb") != NULL, llama_square(3));
    return 0;
}
