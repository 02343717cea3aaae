// Takes the place of dlopen in NCCL's host code. A static program has no run path, so this is how
// NCCL finds the verbs libraries, gdrcopy and the plugin that the crate's features built.
#undef dlopen
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include <sstream>
#include <string>

extern "C" void* hpc_src_dlopen(const char* name, int flags) {
  if (name == nullptr || strchr(name, '/') != nullptr) return dlopen(name, flags);
  // A second copy of a library that the process has already would split its state.
  for (const char* version : {"", ".1", ".2"}) {
    if (void* loaded = dlopen((std::string(name) + version).c_str(), flags | RTLD_NOLOAD)) return loaded;
  }
  // A site's plugin knows its network better than ours.
  if (strncmp(name, "libnccl-", strlen("libnccl-")) == 0) {
    if (void* plugin = dlopen(name, flags)) return plugin;
  }
  std::istringstream dirs("@LIBRARY_DIRS@");
  for (std::string dir; std::getline(dirs, dir, ':');) {
    std::string path = dir + "/" + name;
    if (access(path.c_str(), R_OK) != 0) continue;
    if (void* ours = dlopen(path.c_str(), flags)) return ours;
  }
  return dlopen(name, flags);
}
