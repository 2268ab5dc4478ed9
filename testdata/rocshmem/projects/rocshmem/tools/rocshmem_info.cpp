namespace rocshmem {
void rocshmem_init();
}

int main() {
    rocshmem::rocshmem_init();
}
