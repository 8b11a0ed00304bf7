// Package gonumblas makes gonum's linear algebra run on basin's kernels:
//
//	blas64.Use(gonumblas.Implementation{})
//	blas32.Use(gonumblas.Implementation{})
//
// All of BLAS's level 3 for real numbers comes here, with the routines of levels 1
// and 2 that factorizations spend time in. All else stays with gonum. So do the calls
// that gonum is faster at, those whose output overlaps an input, and those with bad
// arguments, which therefore panic as before. Because of that, and unlike package
// kernels, this one promises nothing about the last bits of a result, nor whether
// 0·NaN is NaN. Where gonum departs from the reference BLAS, this package does not.
package gonumblas

import "gonum.org/v1/gonum/blas/gonum"

// Each method has a generic function named try, which either does the work or
// touches nothing and returns false. route.go says which calls are worth taking.

// Implementation is gonum's BLAS with faster routines for dense real matrices. It is
// safe for concurrent use.
type Implementation struct{ gonum.Implementation }
