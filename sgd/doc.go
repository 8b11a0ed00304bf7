// Package sgd runs stochastic gradient descent on multilayer perceptrons, or
// on any differentiable function: one run, or thousands of replicas of it.
//
// An [Ensemble] names what is minimised, the [Rule], the [Schedule] and the
// seed. Replica i's trajectory depends on those and on i alone. It has the same
// bits on every machine, at any thread count, and whichever other replicas run
// beside it, so a long study can be split, resumed and merged exactly.
//
// A description that makes no sense is an error. A function that returns no error
// panics instead, on an invalid network or a slice of the wrong length.
//
// docs/sgd.md introduces the package, and docs/model.md has the formulas.
//
// job.go checks an ensemble and hands it to the internal packages. trainer deals groups of
// replicas to the threads and takes each through its steps; engine computes their gradients,
// on the network that mlp describes; sampler, noise and optimizer make the rest of a step.
package sgd
