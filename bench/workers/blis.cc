#define BLIS_ENABLE_CBLAS
#include <blis.h>

#include "cblas_forms.h"

std::string library_version() {
  bli_init();
  return std::string(bli_info_get_version_str()) + ", kernel " + bli_arch_string(bli_arch_query_id());
}

Forms setup(const std::string &, std::istream &args) {
  return layer_forms(args, [](auto layer) { return cblas_forms(layer); });
}
