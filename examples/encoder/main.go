// Encoder prints the hidden states that a Hugging Face BERT model gives some token ids,
// as a line of JSON for each token.
//
//	go run ./examples/encoder [-format int8] FOLDER 101 7592 2088 102
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log"
	"os"

	"github.com/basin/basin/examples/encoder/bert"
	"github.com/basin/basin/examples/internal/pretrained"
)

func main() {
	log.SetFlags(0)
	format := flag.String("format", "float32", "of the weights: float32, bfloat16 or int8")
	flag.Parse()
	if err := run(os.Stdout, *format, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, format string, args []string) error {
	if len(args) < 2 {
		return errors.New("usage: encoder [-format FORMAT] FOLDER ID [ID ...]")
	}
	pack, errFormat := pretrained.Format(format)
	ids, errIDs := pretrained.ParseIDs(args[1:])
	if err := errors.Join(errFormat, errIDs); err != nil {
		return err
	}
	model, err := bert.Load(args[0], pack)
	if err != nil {
		return err
	}
	states, err := model.NewEncoder().Encode(ids)
	for i := 0; i < states.Rows && err == nil; i++ {
		err = json.NewEncoder(out).Encode(states.Row(i))
	}
	return err
}
