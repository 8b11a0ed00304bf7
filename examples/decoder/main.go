// Decoder continues some token ids with a Hugging Face Llama model. It prints the likeliest
// next id, one after another, until it has printed one that ends a text, or -n of them.
//
//	go run ./examples/decoder [-format int8] [-n 24] FOLDER 1 403 407
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"github.com/basin/basin/examples/decoder/llama"
	"github.com/basin/basin/examples/internal/pretrained"
)

func main() {
	log.SetFlags(0)
	format := flag.String("format", "float32", "of the weights: float32, bfloat16 or int8")
	n := flag.Int("n", 24, "the most tokens to print")
	flag.Parse()
	if err := run(os.Stdout, *format, *n, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, format string, n int, args []string) error {
	if len(args) < 2 || n < 1 {
		return errors.New("usage: decoder [-format FORMAT] [-n TOKENS] FOLDER ID [ID ...]")
	}
	pack, errFormat := pretrained.Format(format)
	ids, errIDs := pretrained.ParseIDs(args[1:])
	if err := errors.Join(errFormat, errIDs); err != nil {
		return err
	}
	model, err := llama.Load(args[0], pack)
	if err != nil {
		return err
	}
	decoder := model.NewDecoder()
	for printed := 1; ; printed++ {
		next, err := likeliest(decoder, ids)
		if err != nil {
			return err
		}
		if printed == n || model.IsEnd(next) {
			_, err = fmt.Fprintln(out, next)
			return err
		}
		fmt.Fprint(out, next, " ")
		ids = []int{next}
	}
}

func likeliest(decoder *llama.Decoder, ids []int) (int, error) {
	logits, err := decoder.Feed(ids)
	if err != nil {
		return 0, err
	}
	id := slices.Index(logits, slices.Max(logits))
	if id < 0 {
		return 0, errors.New("a logit is NaN")
	}
	return id, nil
}
