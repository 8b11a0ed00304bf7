// Package stagnation estimates how likely SGD is to stay near a minimum.
//
// B is the set of weights within δ of a [Set], usually a network's [Minima]. A
// replica reaches B if it is inside at step t̄, and stagnates if it is inside at
// every step from t̄ to the last. A [Study] runs replicas, watches all their
// steps, and counts both events for many δ and t̄ at once.
//
// A distance is a function of the weights alone, with the same bits on every
// machine, so a replica's [Record] depends only on the study and its index.
package stagnation
