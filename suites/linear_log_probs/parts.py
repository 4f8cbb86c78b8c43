"""A correct fused head with a backward pass of its own, in steps that a planted fault replaces."""

import torch


def column(temperature):
    """A temperature that broadcasts over `[rows, vocab]`."""
    return temperature.reshape(-1, 1) if isinstance(temperature, torch.Tensor) else temperature


def chunks(size, step):
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]


class Tiled:
    """An online softmax over tiles of rows and tokens. The backward pass makes each tile again."""

    ROWS, TOKENS = 512, 1024

    def __init__(self, hidden, weight, tokens, temperature, bias):
        self.shape, self.bias = tokens.shape, bias
        self.hidden, self.weight = hidden.reshape(-1, hidden.shape[-1]), weight
        self.tokens = tokens.reshape(-1)
        self.temperature = torch.as_tensor(temperature).expand(tokens.shape).reshape(-1, 1)

    def tiles(self):
        every_row = chunks(len(self.hidden), self.ROWS)
        return [
            (rows, part) for rows in every_row for part in chunks(len(self.weight), self.TOKENS)
        ]

    def product(self, rows, part):
        return self.hidden[rows].float() @ self.weight[part].float().T

    def scaled(self, rows, part):
        bias = 0 if self.bias is None else self.bias[part].float()
        return (self.product(rows, part) + bias) / self.temperature[rows]

    def is_chosen(self, rows, part):
        return torch.arange(part.start, part.stop) == self.tokens[rows, None]

    def lowest(self):
        return torch.finfo(torch.float32).min

    def rescale(self, old_top, new_top):
        return (old_top - new_top).exp()

    def rescale_mean(self, old_top, new_top):
        return self.rescale(old_top, new_top)

    def sums(self):
        """For each row: the top logit, the sums of exp and of exp * logit, and the chosen logit."""
        top = torch.full((len(self.hidden), 1), self.lowest())
        total, weighted, chosen = torch.zeros(3, *top.shape)
        for rows, part in self.tiles():
            x = self.scaled(rows, part)
            new_top = torch.maximum(top[rows], x.amax(-1, keepdim=True))
            weights = (x - new_top).exp()
            total[rows] *= self.rescale(top[rows], new_top)
            total[rows] += weights.sum(-1, keepdim=True)
            weighted[rows] *= self.rescale_mean(top[rows], new_top)
            weighted[rows] += (weights * x).sum(-1, keepdim=True)
            chosen[rows] += (x * self.is_chosen(rows, part)).sum(-1, keepdim=True)
            top[rows] = new_top
        return top, total, weighted, chosen

    def forward(self):
        top, total, weighted, chosen = self.sums()
        self.normaliser, self.mean = top + total.log(), weighted / total
        log_probs = (chosen - self.normaliser)[:, 0].masked_fill(self.is_ignored(), 0)
        return log_probs.view(self.shape), (self.normaliser - self.mean).view(self.shape)

    def is_ignored(self):
        return self.tokens == -100

    def upstream(self, given):
        if given is None:
            return torch.zeros(len(self.hidden), 1)
        return given.reshape(-1).masked_fill(self.is_ignored(), 0)[:, None]

    def scaled_again(self, rows, part):
        return self.scaled(rows, part)

    def terms(self, rows, part, of_log_probs, of_entropy):
        x = self.scaled_again(rows, part)
        p = (x - self.normaliser[rows]).exp()
        first = of_log_probs[rows] * (self.is_chosen(rows, part).float() - p)
        return first, of_entropy[rows] * p * (self.mean[rows] - x)

    def by_logit(self, rows, part, *upstream):
        return sum(self.terms(rows, part, *upstream)) / self.temperature[rows]

    def add_to_hidden(self, gradient, part):
        gradient.add_(part)

    def add_to_weight(self, gradient, part):
        gradient.add_(part)

    def add_to_bias(self, gradient, part):
        gradient.add_(part)

    def backward(self, of_log_probs, of_entropy, needed):
        upstream = self.upstream(of_log_probs), self.upstream(of_entropy)
        hidden, weight = torch.zeros(self.hidden.shape), torch.zeros(self.weight.shape)
        bias = torch.zeros(len(self.weight))
        for rows, part in self.tiles():
            by_logit = self.by_logit(rows, part, *upstream)
            self.add_to_hidden(hidden[rows], by_logit @ self.weight[part].float())
            self.add_to_weight(weight[part], by_logit.T @ self.hidden[rows].float())
            self.add_to_bias(bias[part], by_logit.sum(0))
        return hidden, weight, bias


class Fused(torch.autograd.Function):
    """Runs an object with the steps of `Tiled`, which was made from the same tensors."""

    @staticmethod
    def forward(ctx, hidden, weight, bias, steps):
        ctx.set_materialize_grads(False)
        ctx.steps, ctx.inputs = steps, (hidden, weight, bias)
        return tuple(result.clone() for result in steps.forward())

    @staticmethod
    def backward(ctx, of_log_probs, of_entropy):
        needed = ctx.needs_input_grad[:3]
        gradients = ctx.steps.backward(of_log_probs, of_entropy, needed)
        each = zip(gradients, ctx.inputs, needed, strict=True)
        given = [one.to(like.dtype).view(like.shape) if on else None for one, like, on in each]
        return *given, None
