// Gomlx is the worker, as internal/worker describes them, for the dense layers of gomlx's Go back end.
// It is a module of its own because that back end's vector code needs a later Go, and GOEXPERIMENT=simd.
package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/shapes"
)

func main() {
	backend := must(gobackend.New("parallelism=1,no_probe"))
	var forms []form
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		verb, args, _ := strings.Cut(requests.Text(), " ")
		var index, calls int
		switch verb {
		case "version":
			fmt.Println("ok", backend.Description(), "on", runtime.Version())
		case "setup":
			for _, f := range forms {
				f.graph.Finalize()
			}
			forms = setup(backend, args)
			reply := "ok"
			for _, f := range forms {
				reply += " " + f.name
			}
			fmt.Println(reply)
		case "time":
			must(fmt.Sscan(args, &index, &calls))
			start := time.Now()
			for range calls {
				check(forms[index].run().Finalize())
			}
			fmt.Println("ok", time.Since(start).Nanoseconds())
		case "check":
			must(fmt.Sscan(args, &index))
			start := time.Now()
			y := forms[index].run()
			elapsed := time.Since(start)
			check(os.WriteFile("result", must(binary.Append(nil, binary.NativeEndian, must(y.Data()))), 0o600))
			check(y.Finalize())
			fmt.Println("ok", elapsed.Nanoseconds())
		}
	}
}

// A form is a compiled graph with its inputs.
type form struct {
	name   string
	graph  compute.Executable
	inputs []compute.Buffer
}

func (f *form) run() compute.Buffer { return must(f.graph.Execute(f.inputs, nil, 0))[0] }

func setup(backend compute.Backend, args string) []form {
	var precision string
	var m, n, k int
	must(fmt.Sscanf(args, "layer %s %d %d %d", &precision, &m, &n, &k))
	forms := layerForms[float64]
	if precision == "float32" {
		forms = layerForms[float32]
	}
	return forms(backend, m, n, k)
}

// layerForms has the weights as an input, and as a constant, which gomlx may pack beforehand.
func layerForms[T float32 | float64](backend compute.Backend, m, n, k int) []form {
	x, w, bias := read[T]("x", m*k), read[T]("w", n*k), read[T]("bias", n)
	transposed := make([]T, len(w))
	for i, weight := range w {
		transposed[i%k*n+i/k] = weight
	}
	compile := func(name string, layout compute.DenseLayout, weights []T, dims ...int) form {
		f, builder := form{name: name}, backend.Builder(name)
		graph := builder.Main()
		input := func(name string, data []T, dims ...int) compute.Value {
			shape := shapes.Make(dtypes.FromGenericsType[T](), dims...)
			f.inputs = append(f.inputs, must(backend.BufferFromFlatData(0, data, shape)))
			return must(graph.Parameter(name, shape, nil))
		}
		var w compute.Value
		if strings.HasPrefix(name, "prepared") {
			w = must(graph.Constant(weights, dims...))
		} else {
			w = input("w", weights, dims...)
		}
		config := compute.DenseConfig{WeightLayout: layout}
		config.Activation.Type = compute.ActivationRelu
		y := must(graph.FusedDense(input("x", x, m, k), w, must(graph.Constant(bias, n)), config))
		check(graph.Return([]compute.Value{y}, nil))
		f.graph = must(builder.Compile())
		return f
	}
	return []form{
		compile("dense", compute.DenseLayoutOutputsInput, w, n, k),
		compile("prepared-dense", compute.DenseLayoutOutputsInput, w, n, k),
		compile("prepared-transposed", compute.DenseLayoutInputOutputs, transposed, k, n),
	}
}

func read[T float32 | float64](file string, n int) []T {
	values := make([]T, n)
	must(binary.Decode(must(os.ReadFile(file)), binary.NativeEndian, values))
	return values
}

// check ends the worker on an error. The harness reports the message, and starts it again.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[V any](value V, err error) V {
	check(err)
	return value
}
