PACKAGE := ggml
NODE_INCLUDE := $(shell node -p 'path.resolve(process.execPath, "../../include/node")')

square.node: square.c
	$(CC) -shared -fPIC -I"$(NODE_INCLUDE)" -o $@ $< $(shell pkg-config --cflags --libs $(PACKAGE)) $(LDFLAGS)
