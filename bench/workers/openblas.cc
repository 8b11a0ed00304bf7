#include <cblas.h>

#include "cblas_forms.h"
#include "linear_algebra.h"
#include "spectral.h"

std::string library_version() { return std::string(openblas_get_config()) + ", core " + openblas_get_corename(); }

Forms setup(const std::string &kind, std::istream &args) {
  if (kind == "level3") return level3_forms(args);
  if (kind == "factorization") return factorization_forms(args);
  if (kind == "spectral_batch") return spectral_batch_forms(args);
  return layer_forms(args, [](auto layer) { return cblas_forms(layer); });
}
