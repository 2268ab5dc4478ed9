#include "mtmd-helper.h"
#include "server-context.h"

#include <signal.h>

#include <cpp-httplib/httplib.h>

std::string llama_ui_page();

static httplib::Server server;

// Serves on a free port of the loopback address until SIGTERM.
int llama_server() {
    using httplib::Request, httplib::Response;
    server.Get("/", [](const Request &, Response & response) { response.set_content(llama_ui_page(), "text/html"); });
    server.Post("/completion", [](const Request & request, Response & response) {
        try {
            response.set_content(server_complete(request.body), "application/json");
        } catch (const std::exception & error) {
            response.status = 400;
            response.set_content(error.what(), "text/plain");
        }
    });
    server.Post("/media", [](const Request & request, Response & response) {
        response.set_content(std::to_string(mtmd_helper_measure(request.body.data(), request.body.size())), "text/plain");
    });

#ifndef _WIN32
    struct sigaction stop = {};
    stop.sa_handler       = [](int) { server.stop(); };
    sigaction(SIGTERM, &stop, nullptr);
#endif
    std::printf("listening on http://127.0.0.1:%d\n", server.bind_to_any_port("127.0.0.1"));
    std::fflush(stdout);
    return !server.listen_after_bind();
}
