// llama.cpp as a peer, on the model that llama.py saves.
#include <filesystem>

#include <llama.h>

#include "worker.h"

std::string library_version() {
  llama_log_set([](ggml_log_level, const char *, void *) {}, nullptr);
  llama_backend_init();
  return llama_print_system_info();
}

static std::string model_file(const std::string &weights) {
  std::string file = "llama/" + weights + ".gguf";
  llama_model_quantize_params params = llama_model_quantize_default_params();
  params.ftype = LLAMA_FTYPE_MOSTLY_Q8_0;
  params.nthread = 1;
  if (!std::filesystem::exists(file) && llama_model_quantize("llama/float32.gguf", file.c_str(), &params) != 0)
    throw std::runtime_error("cannot make " + file);
  return file;
}

// setup has forms that feed the ids after the cached ones.
Forms setup(const std::string &kind, std::istream &args) {
  std::string weights;
  int cached;
  if (kind != "decoder" || !(args >> weights >> cached)) return {};
  Buffer<float> numbers(std::filesystem::file_size("ids") / sizeof(float), "ids");
  std::vector<llama_token> ids(numbers.data(), numbers.data() + numbers.size);

  llama_model_params loading = llama_model_default_params();
  loading.n_gpu_layers = 0;
  loading.use_mmap = false;
  std::shared_ptr<llama_model> model(llama_model_load_from_file(model_file(weights).c_str(), loading),
                                     llama_model_free);
  if (!model) throw std::runtime_error("cannot load the model");
  Buffer<float> logits(llama_vocab_n_tokens(llama_model_get_vocab(model.get())));

  Forms forms;
  for (bool flash : {false, true}) {
    llama_context_params params = llama_context_default_params();
    params.n_ctx = ids.size();
    params.n_threads = params.n_threads_batch = 1;
    params.flash_attn_type = flash ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
    // Its usual cache is of 16-bit floats, which are slow in a build without F16C.
    for (ggml_type cache : {GGML_TYPE_F16, GGML_TYPE_F32}) {
      params.type_k = params.type_v = cache;
      std::shared_ptr<llama_context> context(llama_init_from_model(model.get(), params),
                                             [model](llama_context *c) { llama_free(c); });
      if (!context) continue;
      auto feed = [context, ids, logits](int first, int end) {
        std::vector<llama_token> batch(ids.begin() + first, ids.begin() + end);
        llama_memory_seq_rm(llama_get_memory(context.get()), 0, first, -1);
        if (llama_decode(context.get(), llama_batch_get_one(batch.data(), batch.size())) != 0)
          throw std::runtime_error("llama_decode failed");
        std::copy_n(llama_get_logits_ith(context.get(), -1), logits.size, logits.data());
      };
      if (cached > 0) feed(0, cached);
      std::string name = std::string(flash ? "flash-" : "plain-") + ggml_type_name(cache);
      forms.push_back(form(name, logits, [feed, cached, end = ids.size()] { feed(cached, end); }));
    }
  }
  return forms;
}
