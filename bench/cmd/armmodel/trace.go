package main

const instructionBytes = 4

// A block is instructions that run in a straight line, as plugin/trace.c writes it.
type block uint64

func (b block) address() uint64 { return uint64(b) & (1<<48 - 1) }
func (b block) length() int     { return int(b >> 48) }

// A trace is the blocks that ran, in order.
type trace []block

func (t trace) instructions() (n int) {
	for _, b := range t {
		n += b.length()
	}
	return n
}

func (t trace) instructionsByBlock() map[block]int {
	counts := map[block]int{}
	for _, b := range t {
		counts[b] += b.length()
	}
	return counts
}

// A window is long enough that filling the pipeline adds only about 2% to its cycles.
const windowLength = 5000

// windows samples the trace. Their starts lie one in each of so many equal parts, at the
// multiples of the golden ratio, which fall in step with no loop.
func (t trace) windows(most int) []trace {
	const golden = 0.6180339887
	total := t.instructions()
	count := min(most, max(1, total/windowLength))
	part := total / count
	var windows []trace
	at, before := 0, 0
	for i := range count {
		turn := float64(i) * golden
		start := i*part + int((turn-float64(int(turn)))*float64(max(0, part-windowLength)))
		for ; before+t[at].length() <= start; at++ {
			before += t[at].length()
		}
		end := at
		for length := 0; length < windowLength && end < len(t); end++ {
			length += t[end].length()
		}
		windows = append(windows, t[at:end])
	}
	return windows
}

// mainLoop is the shortest way round from the busiest block to itself. qemu ends a block
// at the end of a page, so even a loop with no branches may be two.
func (t trace) mainLoop() trace {
	var busiest block
	counts := t.instructionsByBlock()
	for b, count := range counts {
		if count > counts[busiest] {
			busiest = b
		}
	}
	loop, last := t, -1
	for i, b := range t {
		if b != busiest {
			continue
		}
		if last >= 0 && i-last < len(loop) {
			loop = t[last:i]
		}
		last = i
	}
	return loop
}
