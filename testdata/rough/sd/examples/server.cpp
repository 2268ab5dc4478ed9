// Serves on a free port of the loopback address, with all of cpp-httplib from its header.
#include "httplib.h"
#include "stable-diffusion.h"

int main() {
    httplib::Server server;
    server.Post("/generate", [](const httplib::Request & request, httplib::Response & response) {
        uint8_t grey    = 0;
        response.status = sd_generate(request.body.c_str(), &grey, 1) ? 200 : 400;
        response.set_content(std::to_string(grey), "text/plain");
    });
    std::printf("listening on http://127.0.0.1:%d\n", server.bind_to_any_port("127.0.0.1"));
    std::fflush(stdout);
    return !server.listen_after_bind();
}
