package main

// Guessing has a loss of ln 3 = 1.1.
func Example() {
	train(200)
	// Output:
	// step 100: loss 1.040532
	// step 200: loss 0.758868
}
