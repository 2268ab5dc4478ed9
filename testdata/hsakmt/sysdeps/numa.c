int numa_num_possible_nodes(void) { return 3; }
