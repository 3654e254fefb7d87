"""sb3-contrib's LSTM policy, without its Python loop over the steps of a sequence."""

from typing import Any

from sb3_contrib.ppo_recurrent import MlpLstmPolicy


class WholeSequencePolicy(MlpLstmPolicy):
    """The same function as `MlpLstmPolicy`, up to rounding."""

    @staticmethod
    def _process_sequence(features: Any, lstm_states: Any, episode_starts: Any, lstm: Any) -> Any:
        # The library loops if a run starts anywhere. But its buffer cuts sequences where runs
        # start, so clearing the state before the first step is enough.
        starts = episode_starts.reshape(lstm_states[0].shape[1], -1)
        if starts[:, 1:].any():
            return MlpLstmPolicy._process_sequence(features, lstm_states, episode_starts, lstm)
        kept = (1.0 - starts[:, 0]).view(1, -1, 1)
        sequences = features.reshape(*starts.shape, -1).swapaxes(0, 1)
        outputs, states = lstm(sequences, (kept * lstm_states[0], kept * lstm_states[1]))
        return outputs.transpose(0, 1).flatten(0, 1), states
