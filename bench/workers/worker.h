// The native side of the worker protocol, which internal/worker describes.
// A worker defines library_version() and setup(); this header supplies main().
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <iostream>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

// Buffer is a shared array that starts on a cache line, as basin's operands do.
template <class T> struct Buffer {
  std::shared_ptr<T> memory;
  size_t size;

  explicit Buffer(size_t n)
      : memory(static_cast<T *>(aligned_alloc(64, (n * sizeof(T) / 64 + 1) * 64)), free), size(n) {}
  Buffer(size_t n, const std::string &file) : Buffer(n) {
    if (!std::ifstream(file, std::ios::binary).read(bytes(), n * sizeof(T)))
      throw std::runtime_error("cannot read operand " + file);
  }
  T *data() const { return memory.get(); }
  char *bytes() const { return reinterpret_cast<char *>(data()); }
};

// Form is one way in which a library can do the work of a case.
struct Form {
  std::string name;
  std::function<void(long)> repeat;
  char *result;
  size_t result_bytes;
};
using Forms = std::vector<Form>;

// form inlines call into its loop, so that a 50 ns product pays for no indirection of ours.
template <class T, class Call> Form form(std::string name, Buffer<T> result, Call call) {
  auto repeat = [result, call](long calls) {
    for (long i = 0; i < calls; i++) call();
  };
  return {name, repeat, result.bytes(), result.size * sizeof(T)};
}

std::string library_version();
Forms setup(const std::string &kind, std::istream &args);

static std::string answer(const std::string &request, Forms &forms) {
  std::istringstream args(request);
  std::string verb, kind, names;
  args >> verb;
  if (verb == "version") return library_version();
  if (verb == "setup") {
    args >> kind;
    forms.clear();
    forms = setup(kind, args);
    for (const Form &f : forms) names += f.name + " ";
    return names;
  }
  size_t index;
  long calls = 1;
  args >> index;
  const Form &f = forms.at(index);
  if (verb == "check")
    memset(f.result, 0xff, f.result_bytes); // NaN, so that no other form's output can pass
  else
    args >> calls;
  auto start = std::chrono::steady_clock::now();
  f.repeat(calls);
  std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;
  if (verb == "check") std::ofstream("result", std::ios::binary).write(f.result, f.result_bytes);
  return std::to_string(elapsed.count());
}

int main() {
  Forms forms;
  for (std::string request; getline(std::cin, request);) {
    try {
      std::string reply = answer(request, forms);
      std::cout << "ok " << reply << std::endl;
    } catch (const std::exception &e) {
      std::cout << "error " << e.what() << std::endl;
    }
  }
}
