"""A Markov hierarchy run one step at a time, straight from its YAML, as the docs define it.

It shares no code with the package. Every array has an entry for each animal.
"""

import numpy as np

SECTIONS = ("subsystems", "modes", "modules", "actions")


def curve_value(spec, x):
    start, end, midpoint, scale = map(spec.get, ("start", "end", "midpoint", "scale"))
    if spec["curve"] == "ramp":
        return start + (end - start) * np.clip(x / scale, 0, 1)
    if spec["curve"] == "exponential":
        return end + (start - end) * np.exp(-x / scale)
    if spec["curve"] == "step":
        return np.where(x >= midpoint, end, start)
    if spec["curve"] == "bump":
        return start + (end - start) * np.exp(-(((x - midpoint) / scale) ** 2) / 2)
    rise = (1 + np.tanh((x - midpoint) / scale / 2)) / 2
    fading = np.exp(-x / scale) if spec["curve"] == "valley" else 1
    return start * fading * (1 - rise) + end * rise


class Animals:
    """Every `ratio`-th response is reinforced, free food comes every `food_every` steps, and a
    tone is off for `tone[0]` steps and then on for `tone[1]`."""

    def __init__(self, model, count, seed, *, ratio, food_every, tone):
        self.model, self.count, self.rng = model, count, np.random.default_rng(seed)
        self.ratio, self.food_every, self.tone = ratio, food_every, tone
        self.nodes = {"system": {"children": list(model["subsystems"]), **model.get("system", {})}}
        for section in SECTIONS:
            self.nodes |= model.get(section, {})
        self.everyone = np.ones(count, bool)
        self.active = {name: ~self.everyone for name in self.nodes}
        self.responses_in = {name: np.zeros(count) for name in self.nodes}
        self.variables = {"time_in_phase": np.zeros(count), "reinforcers_in_phase": np.zeros(count)}

    def probability(self, spec, name):
        if not isinstance(spec, dict):
            return spec
        if "stimulus" in spec:
            return spec["present"] if self.tone_on else spec["absent"]
        bout = spec["of"] == "responses_in_bout"
        return curve_value(spec, self.responses_in[name] if bout else self.variables[spec["of"]])

    def leave(self, name, who):
        for child in self.nodes[name].get("children", []):
            self.leave(child, who & self.active[child])
        self.active[name] = self.active[name] & ~who

    def enter(self, name, who):
        self.active[name] = self.active[name] | who
        self.responses_in[name][who] = 0
        if children := self.nodes[name].get("children"):
            start = self.nodes[name].get("start", children[0])
            shares = start if isinstance(start, dict) else {start: 1}
            for child, chosen in self.split(shares, who):
                self.enter(child, chosen)

    def split(self, probabilities, who):
        draw, low = self.rng.random(self.count), 0
        for name, p in probabilities.items():
            yield name, who & (low <= draw) & (draw < low + p)
            low = low + p

    def switch(self, parent, target, who):
        if who.any():
            for child in self.nodes[parent]["children"]:
                self.leave(child, who & self.active[child])
            self.enter(target, who)

    def cue(self, cue, who):
        """Return, for each parent, the animals that it or a parent above it has moved."""
        moved, settled = np.zeros(self.count, bool), {}
        for name, node in self.nodes.items():
            if target := node.get("when", {}).get(cue):
                forced = who & self.active[name] & ~self.active[target] & ~moved
                self.switch(name, target, forced)
                moved = moved | forced
                settled[name] = forced
        return settled

    def feed(self, who):
        self.variables["time_since_reinforcer"][who] = 0
        self.variables["reinforcers_in_session"] += who
        self.variables["reinforcers_in_phase"] += who
        return self.cue("reinforcer", who)

    def move(self, name, who, forced):
        """The highest parent goes first, and one that moves ends the step for all below it."""
        node = self.nodes[name]
        who = who & ~forced.get(name, ~self.everyone)
        for child, here in [(c, who & self.active[c]) for c in node.get("children", [])]:
            exits = node.get("transitions", {}).get(child, {})
            chances = {target: self.probability(p, child) for target, p in exits.items()}
            for target, going in list(self.split(chances, here)) if exits else []:
                self.switch(name, target, going)
                here = here & ~going
            self.move(child, here, forced)

    def start_session(self):
        for name in ("time_since_reinforcer", "time_since_response", "time_in_session"):
            self.variables[name] = np.zeros(self.count)
        self.variables["reinforcers_in_session"] = np.zeros(self.count)
        self.variables["drift"] = self.rng.standard_normal(self.count)
        self.tone_on, self.presses = False, np.zeros(self.count, int)
        self.leave("system", self.everyone)
        self.enter("system", self.everyone)

    def tick(self):
        seconds = self.model["time_step"]
        for name in self.variables:
            self.variables[name] += seconds * name.startswith("time")
        kept = np.exp(-seconds / self.model.get("drift_time", 1))
        noise = np.sqrt(1 - kept**2) * self.rng.standard_normal(self.count)
        self.variables["drift"] = kept * self.variables["drift"] + noise

    def respond(self):
        chance = sum(
            self.active[name] * self.probability(node["probability"], name)
            for name, node in self.nodes.items()
            if node.get("records") == "lever"
        )
        responded = self.rng.random(self.count) < chance
        self.presses += responded
        self.variables["time_since_response"][responded] = 0
        for counts in self.responses_in.values():
            counts += responded
        return responded

    def session(self, steps):
        """Return what was so in each (animal, step): each node, "response" and "reinforcer"."""
        self.start_session()
        rows = []
        for step in range(1, steps + 1):
            self.tick()
            active, responded = dict(self.active), self.respond()
            earned = responded & (self.presses % self.ratio == 0)
            self.move("system", self.everyone, self.feed(earned))
            if free := step % self.food_every == 0:
                self.feed(self.everyone)
            if self.tone_on != (step % sum(self.tone) >= self.tone[0]):
                self.tone_on = not self.tone_on
                self.cue("tone_on" if self.tone_on else "tone_off", self.everyone)
            rows.append(active | {"response": responded, "reinforcer": earned | free})
        return {name: np.column_stack([row[name] for row in rows]) for name in rows[0]}
