"""Stand-ins for the model."""

import numpy as np

from arrange_cli.model.checkpoint import Config
from arrange_cli.model.engine import Cache


class WildEngine:
    """Wants every token equally little, so that only the masks stand between it and nonsense."""

    config, lanes, workers = Config(num_hidden_layers=1, num_key_value_heads=1, head_dim=2), 4, 1

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def new_cache(self, capacity):
        return Cache(self.config, capacity)

    def run(self, feeds, alone=False):
        for cache, tokens in feeds:
            cache.length += len(tokens)
            assert tokens
            assert cache.length <= cache.capacity
        return self.rng.normal(0, 6, (len(feeds), 832)).astype(np.float32)


class EchoEngine(WildEngine):
    """As wild, but like a model its logits depend on nothing but the tokens that it was last given."""

    def __init__(self, spread=2):
        self.spread, self.fed = spread, []

    def run(self, feeds, alone=False):
        self.fed += [list(tokens) for _, tokens in feeds]
        for cache, tokens in feeds:
            cache.length += len(tokens)
        return np.array([np.random.default_rng(tokens[-3:]).normal(0, self.spread, 832) for _, tokens in feeds])
