#include <cblas.h>

#include "cblas_forms.h"

std::string library_version() { return std::string(openblas_get_config()) + ", core " + openblas_get_corename(); }

Forms setup(const std::string &, std::istream &args) {
  return layer_forms(args, [](auto layer) { return cblas_forms(layer); });
}
