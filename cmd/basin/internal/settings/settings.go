// Package settings turns an experiment's TOML, with its cases and sweeps, into
// a list of checked points. It is the one place that defines each key.
package settings

// Settings is one point of an experiment. Its parts group the keys, and a kind
// of experiment takes only the groups that its [Kind] lists.
//
// Tags: key is the name in TOML; default and data are the value without and
// with a data file, and a key with no default follows other keys unless set;
// min, above, max and below bound a number or a list's numbers; most bounds how
// many a list holds, and empty:"ok" lets one without a default hold none;
// oneof lists the words allowed, unless choices does; role:"report" marks a key
// that can change without changing any record.
//
// Stored records are addressed by the keys that differ from their default, so a
// new key changes no address, and a default must never change.
type Settings struct {
	General
	Claims
	Teacher
	Model
	Sample
	Schedule
	Noise
	Update
	Optimizer
	Minima
	Centre
	Radii
	Window
	Tracking
	Confidence
	Comparison
	Measures
	Curves
	Wells
	Ascent
	Drift
	Plane
}

// General holds the keys of every experiment.
type General struct {
	Kind      string  `key:"kind" default:"stagnation" help:"What is measured."`
	Question  string  `key:"question" default:"" role:"report" help:"The heading of the experiment in the report."`
	Seed      int64   `key:"seed" default:"1" min:"0" help:"Determines every random draw: data, starts, noise and batches."`
	Replicas  int     `key:"replicas" default:"1024" min:"1" max:"1e8" help:"Independent runs at each point. Raising it reuses those already done."`
	Precision string  `key:"precision" default:"float32" oneof:"float32,float64" help:"The type of the weights and of the arithmetic."`
	Box       float64 `key:"box" default:"2" data:"4" min:"0" max:"1e6" help:"Weights are clamped to ±box; 0 for no box."`
}

// Claims chooses among the analyses of one kind.
type Claims struct {
	Claim string  `key:"claim" default:"settles" role:"report" help:"What the report tests: gap, rate and depth are for kind risk, and the others for kind stagnation."`
	Level float64 `key:"level" default:"0.8" above:"0" max:"1" role:"report" help:"The stagnation probability that a claim needs."`
}

// Teacher describes the network that makes the labels when there is no data file.
type Teacher struct {
	Pairs      int           `key:"pairs" default:"2" min:"1" max:"512" help:"The teacher has this many hidden units, each of which reads the difference of its own pair of inputs."`
	Layers     [][][]float64 `key:"teacher" default:"[]" min:"-1e6" max:"1e6" most:"1000000" help:"Another teacher in place of that one: its layers, first to last, each a list of rows. The last has a row for each output."`
	Scale      float64       `key:"scale" default:"1" above:"0" max:"1e3" help:"Multiplies the teacher's last layer, and so S, the product of its layers' spectral norms."`
	Copies     int           `key:"copies" default:"1" min:"1" max:"1024" help:"Splits each unit of a ReLU teacher's first layer into this many: more weights, the same function and S."`
	LabelNoise float64       `key:"label_noise" default:"0.3" min:"0" max:"1e3" help:"Standard deviation of the noise on the teacher's labels."`
	Inputs     string        `key:"inputs" default:"uniform" oneof:"uniform,gaussian" help:"The distribution of the inputs: uniform on the unit cube, or N(0, I)."`
	Points     int           `key:"points" default:"65536" min:"16" max:"1e7" help:"Quasi-random inputs over which the population risk R is averaged."`
}

// Model describes the network that is trained.
type Model struct {
	Hidden     []int  `key:"hidden" min:"1" max:"16384" most:"16" empty:"ok" help:"Widths of the hidden layers; [] for none. Unless set, those of weights, or else of the teacher, or [2] with a data file."`
	Activation string `key:"activation" default:"relu" help:"The activation, of the teacher too."`
	Loss       string `key:"loss" default:"bounded" help:"The loss of a residual r: bounded is 1 - exp(-r²/2), and squared r²/2. Cross-entropy takes a data file's target for classes. The hinge is max(0, 1 - y·f), where y = ±1 is the class, or the sign of the teacher's label."`
	Bias       bool   `key:"bias" default:"false" help:"Whether each unit has a bias, as the last entry of its row. The teacher's are 0."`
}

// Sample describes a replica's data.
type Sample struct {
	N             int    `key:"n" default:"512" data:"2048" min:"1" max:"1e7" help:"Examples that each replica draws from the population."`
	ShuffleLabels bool   `key:"shuffle_labels" default:"false" help:"Whether to shuffle a data file's targets, once for all replicas, as a control with nothing to learn."`
	Scaling       string `key:"scaling" default:"range" oneof:"range,standard,none" help:"A data file's columns are scaled to [0,1], or to mean 0 and variance 1. With none they are used as written, the target too, and no constant input is added."`
}

// Schedule describes the steps.
type Schedule struct {
	Steps     int     `key:"steps" default:"12000" data:"6000" min:"1" max:"1e9" help:"T, the number of updates."`
	Eta       float64 `key:"eta" default:"1" data:"0.2" above:"0" max:"1e12" help:"The learning rate is eta until step hold, then eta / (1 + (t - hold)/tau)^gamma."`
	Hold      int     `key:"hold" min:"0" max:"1e9" help:"Steps before the rate decays. Unless set, hold_share of steps."`
	HoldShare float64 `key:"hold_share" default:"0.666666667" data:"0.333333333" min:"0" max:"1" role:"report" help:"The share of steps that hold is, unless hold is set."`
	Tau       float64 `key:"tau" default:"100" above:"0" max:"1e12" help:"The time scale of the decay, in steps."`
	Gamma     float64 `key:"gamma" default:"1" min:"0" max:"10" help:"The power of the decay; 0 keeps the rate constant."`
	Decay     string  `key:"decay" default:"power" oneof:"power,cosine" help:"After hold, the rate falls by the power gamma, or along half a cosine to 0 at the last step."`
	Warmup    int     `key:"warmup" default:"0" min:"0" max:"1e9" help:"Over this many steps at the start, the rate is multiplied by (t + 1)/warmup."`
}

// Noise sizes the noise of a step.
type Noise struct {
	M        float64 `key:"m" default:"256" data:"1024" min:"1e-6" max:"1e12" help:"Gaussian SGD adds noise of covariance rate²·G/m. For the other rules, the batch size."`
	Variance float64 `key:"variance" default:"1" min:"0" max:"1e12" help:"c in the isotropic G = c·I of Gaussian SGD; 0 is descent without noise."`
	Tail     float64 `key:"tail" default:"0" min:"0" max:"1e6" help:"Degrees of freedom of Student-t noise, which then replaces each standard normal number of Gaussian SGD; 0 is Gaussian."`
}

// Update describes how a network is trained.
type Update struct {
	Rule       string        `key:"rule" default:"gaussian" oneof:"gaussian,minibatch,sgld" help:"The source of the noise: gaussian adds it to the full gradient, minibatch samples m examples, and sgld does both."`
	Sampling   string        `key:"sampling" default:"replacement" oneof:"replacement,reshuffle" help:"Batches are drawn with replacement, or in turn from a fresh shuffle of the examples in each epoch."`
	Covariance string        `key:"covariance" default:"isotropic" oneof:"isotropic,diagonal,full,matched" help:"G of Gaussian SGD: isotropic is variance·I, diagonal and full are given by g, and matched is the covariance of the examples' gradients plus ridge·I."`
	G          []float64     `key:"g" default:"[]" min:"-1e12" max:"1e12" most:"1000000" help:"G's diagonal, or all its entries row by row."`
	Ridge      float64       `key:"ridge" default:"0" min:"0" max:"1e12" help:"Added to the diagonal of a matched G."`
	Beta       float64       `key:"beta" default:"512" above:"0" max:"1e18" help:"SGLD's inverse temperature."`
	Cooling    bool          `key:"cooling" default:"true" help:"Whether SGLD divides beta by the current learning rate."`
	Start      string        `key:"start" default:"random" data:"minimum" oneof:"random,minimum,given" help:"Where replicas start: N(0, 1/fan-in), the best population minimum, or the given weights."`
	Given      [][][]float64 `key:"weights" default:"[]" min:"-1e6" max:"1e6" most:"1000000" help:"The given start, written as teacher is. A layer that is [] is drawn at random. With biases, a row may end in its own."`
	Frozen     []int         `key:"frozen" default:"[]" min:"1" max:"17" most:"17" help:"The layers, counted from 1, that keep their starting weights: they get no step, noise or decay."`
	InitScale  float64       `key:"init_scale" default:"1" above:"0" max:"1e6" help:"Multiplies a random start."`
	CountRows  bool          `key:"count_rows" help:"Whether a step computes each row of a data file once, times its count among the step's examples. That changes only the rounding. Unless set, wherever it is less work."`
	Gradient   string        `key:"gradient" default:"sample" oneof:"sample,population,online" help:"Descend on the replica's examples, on the population (the whole file, or n quasi-random inputs), or online, on fresh examples in every batch."`
}

// Optimizer describes how a gradient, with its noise, becomes a step.
type Optimizer struct {
	Method      string  `key:"optimizer" default:"sgd" oneof:"sgd,momentum,nesterov,adam" help:"How a gradient becomes a step, as in PyTorch without dampening. Gaussian SGD's noise is part of the gradient that it sees."`
	Momentum    float64 `key:"momentum" default:"0.9" min:"0" below:"1" help:"The share of the velocity that momentum and nesterov keep at each step."`
	Beta1       float64 `key:"beta1" default:"0.9" min:"0" below:"1" help:"The share of its mean gradient that Adam keeps at each step."`
	Beta2       float64 `key:"beta2" default:"0.999" min:"0" below:"1" help:"The share of its mean squared gradient that Adam keeps at each step."`
	AdamEpsilon float64 `key:"adam_epsilon" default:"1e-8" min:"1e-30" max:"1e6" help:"Added to the root of Adam's mean squared gradient."`
	WeightDecay float64 `key:"weight_decay" default:"0" min:"0" max:"1e6" help:"This times the weights is added to the gradient; under Adam it is decoupled, as in AdamW."`
}

// Minima describes the population minima and the distance to them.
type Minima struct {
	Rho          float64 `key:"rho" default:"0.6931471805599453" min:"0" max:"8" help:"A ReLU minimum includes each unit's rescalings by up to exp(±rho)."`
	Norm         string  `key:"norm" default:"rows" oneof:"rows,columns" help:"The distance to a minimum, the L,2,1 norm, sums the lengths of the layers' rows, or of their columns."`
	Starts       int     `key:"starts" default:"16" min:"1" max:"4096" help:"Where fixed minima are not the teacher's, descent on R looks for them from this many starts."`
	DescentSteps int     `key:"descent_steps" default:"4000" min:"1" max:"1e7" help:"Steps of each descent to a minimum."`
	DescentEta   float64 `key:"descent_eta" default:"0.2" above:"0" max:"1e6" help:"The learning rate of each descent to a minimum. It decays over the last quarter."`
	Keep         int     `key:"keep" default:"1" min:"1" max:"64" help:"How many of the minima found, best first, a replica may stagnate near."`
}

// Centre says what a replica has to stay near, and in what unit.
type Centre struct {
	Centres          string  `key:"minima" default:"fixed" oneof:"fixed,own" help:"Replicas are judged by minima fixed before the runs, or each by its own: where descent on R leads from its final weights."`
	DescentTolerance float64 `key:"descent_tolerance" default:"0.001" above:"0" max:"1e6" help:"The descent to an own minimum has finished if its final slope is at most this. Otherwise the replica does not count as stagnating."`
	RelativeDelta    bool    `key:"relative_delta" default:"false" help:"Whether delta and focus_delta are shares of the minimum's L,2,1 norm."`
	Convexity        bool    `key:"convexity" default:"false" role:"report" help:"Whether to check that R is convex within each delta of fixed minima, as the paper assumes. Setting it reuses the replicas done."`
}

// Radii lists the neighbourhoods.
type Radii struct {
	Delta      []float64 `key:"delta" default:"[0.25,0.5,0.75,1,1.5]" data:"[0.25,0.5,1,2,4,8]" above:"0" max:"1e6" most:"64" help:"Radii δ of the neighbourhoods of the minima."`
	FocusDelta float64   `key:"focus_delta" default:"1" data:"2" above:"0" max:"1e6" role:"report" help:"Verdicts quote the delta nearest to this."`
}

// Window lists the steps from which a replica has to stay.
type Window struct {
	TBar       []int   `key:"tbar" min:"0" max:"1e9" most:"10000" help:"The steps t̄ from which stagnation is counted. Unless set, 121 evenly spaced from 0 to steps."`
	FocusShare float64 `key:"focus_share" default:"0.833" data:"0.667" min:"0" max:"1" role:"report" help:"Verdicts quote the tbar nearest to this share of steps."`
}

// Tracking holds the keys of the stagnation kind alone.
type Tracking struct {
	Phases        bool      `key:"phases" default:"false" help:"Whether to record first entries, distance paths and step lengths too."`
	HoldingRadius bool      `key:"holding_radius" default:"false" role:"report" help:"On a data file, whether to find the radius that holds a share level of the replicas, in place of a verdict at one delta."`
	Epsilon       []float64 `key:"epsilon" default:"[0.4,0.2,0.1,0.05]" above:"0" max:"0.99" most:"16" role:"report" help:"The claim horizon finds the tbar that gives stagnation 1 - epsilon."`
}

// Confidence holds the keys of the generalization bounds.
type Confidence struct {
	Failure    float64 `key:"failure" default:"0.05" above:"0" max:"0.99" help:"The probability with which a generalization bound may fail."`
	LocalBound bool    `key:"local_bound" default:"false" role:"report" help:"Whether to compute the local bound, and a direct estimate of the Rademacher complexity. Setting it reuses the replicas done."`
}

// Comparison holds the keys of the optimizers kind alone.
type Comparison struct {
	Sharpness bool `key:"sharpness" default:"false" role:"report" help:"Whether to measure the final sharpness, gap and noise of the first 256 replicas. Setting it reuses the replicas done."`
}

// Measures adds measurements to any kind that trains replicas.
type Measures struct {
	Measure []string `key:"measure" default:"[]" most:"64" role:"report" help:"What to measure at each replica's final weights, for measures.csv. Kind curves measures along the way instead, and takes [] for the risks. Setting it reuses the records done."`
}

// Curves says when the kind of that name measures.
type Curves struct {
	At    []int `key:"at" default:"[]" min:"0" max:"1e9" most:"100000" help:"The steps at which to measure. Step 0 is the start."`
	Every int   `key:"every" default:"0" min:"0" max:"1e9" help:"In place of at: measure at the multiples of this, and at the last step. With neither, it is a twentieth of steps."`
}

// Wells describes the function with two wells.
type Wells struct {
	Wide   float64 `key:"wide" default:"0.5" min:"1e-6" max:"1e6" help:"The well at -1 is exp(-(x+1)²/wide)/2 deep."`
	Narrow float64 `key:"narrow" default:"0.045" min:"1e-6" max:"1e6" help:"The well at 1 is exp(-(x-1)²/narrow)/2 deep."`
	Radius float64 `key:"radius" default:"0.3" above:"0" max:"0.99" role:"report" help:"A replica ends in a well if it ends this near its centre."`
}

// Ascent describes the search for the worst gap in a ball.
type Ascent struct {
	Iterations int `key:"iterations" default:"24" min:"1" max:"1e5" help:"Frank-Wolfe steps in each ball."`
}

// Drift describes when a fit is finished.
type Drift struct {
	StopRisk float64 `key:"stop_risk" default:"0.01" above:"0" max:"1e6" help:"A replica stops once its training risk is under this."`
}

// Plane describes the picture of the landscape.
type Plane struct {
	Resolution int `key:"resolution" default:"120" min:"8" max:"2000" help:"Cells across the picture."`
}
