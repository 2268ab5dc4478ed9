#include "common.h"

#include <cpp-httplib/httplib.h>

std::string common_download(const std::string & server, const std::string & path) {
    const httplib::Result result = httplib::Client(server).Get(path);
    if (!result) {
        throw std::runtime_error(httplib::to_string(result.error()));
    }
    return result->body;
}
