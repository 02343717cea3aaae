"""Run on two ranks: each part of Horovod's Keras support that our patches touch."""

import os
import sys

import horovod.keras as standalone
import horovod.tensorflow as hvd_tf
import horovod.tensorflow.keras as hvd
import keras
import numpy as np
import tensorflow as tf

hvd.init()
RANK = hvd.rank()
# The loss is the output, so the ranks' gradients are 1 and 2.
INPUTS = np.full((4, 1), RANK + 1, np.float32)


def output_as_loss(_, output):
    return output


def compiled(optimizer, start=0.0):
    initializer = keras.initializers.Constant(start)
    layer = keras.layers.Dense(1, use_bias=False, kernel_initializer=initializer)
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dropout(0.0), layer])
    model.compile(optimizer, output_as_loss)
    return model


def fit(model, inputs=INPUTS, **options):
    history = model.fit(inputs, inputs, batch_size=1, shuffle=False, verbose=0, **options)
    return model.get_weights()[0].item(), history.history


def sgd(**options):
    return hvd.DistributedOptimizer(keras.optimizers.SGD(1.0), **options)


def options_of_the_optimizer():
    assert fit(compiled(sgd(op=hvd.Sum)))[0] == -12
    assert fit(compiled(sgd(groups=1, compression=hvd.Compression.fp16)))[0] == -6
    assert fit(compiled(standalone.DistributedOptimizer(keras.optimizers.SGD(1.0))))[0] == -6
    accumulating = keras.optimizers.SGD(1.0, gradient_accumulation_steps=2)
    assert fit(compiled(hvd.DistributedOptimizer(accumulating)))[0] == -3
    with np.testing.assert_raises_regex(ValueError, "gradient_accumulation_steps"):
        sgd(backward_passes_per_step=2)


def local_variables():
    model = compiled(sgd(scale_local_gradients=False), start=RANK)
    model.optimizer.register_local_var(model.weights[0])
    broadcast = hvd.callbacks.BroadcastGlobalVariablesCallback(0, local_variables=model.weights)
    assert fit(model, callbacks=[broadcast])[0] == RANK - 4 * (RANK + 1)


def callbacks():
    warm_up = hvd.callbacks.LearningRateWarmupCallback(1.0, warmup_epochs=1)
    optimizer = hvd.DistributedOptimizer(keras.optimizers.SGD(1.0, momentum=0.0))
    chosen = [hvd.callbacks.MetricAverageCallback(), warm_up]
    weight, history = fit(compiled(optimizer), callbacks=chosen)
    assert weight == -1.5 * (0.625 + 0.75 + 0.875 + 1), weight
    losses = hvd.allgather(history["loss"]).numpy()
    assert losses[0] == losses[1], losses


def loading():
    path = os.path.join(sys.argv[1], f"model-{RANK}.keras")
    known = {"output_as_loss": output_as_loss}
    for wrap in (hvd.DistributedOptimizer, lambda plain: plain):
        model = compiled(wrap(keras.optimizers.SGD(1.0, momentum=0.5)))
        fit(model, np.ones((1, 1), np.float32))
        model.save(path)
        assert keras.models.load_model(path, known).get_weights()[0].item() == -1
        loaded = hvd.load_model(path, custom_objects=known)
        assert loaded.optimizer.iterations.numpy() == 1
        # Half of the saved momentum, and the average gradient.
        assert fit(loaded, INPUTS[:1])[0] == -1 - 0.5 - 1.5


def overflow_on_one_rank():
    keras.mixed_precision.set_global_policy("mixed_float16")
    model = compiled(sgd())
    keras.mixed_precision.set_global_policy("float32")
    assert isinstance(model.optimizer, keras.optimizers.LossScaleOptimizer)
    # Scaled by 2**15, only rank 1's first gradient is too large for float16. Both must skip it.
    assert fit(model)[0] == -4.5


def synchronised_batch_norm():
    outputs = hvd_tf.SyncBatchNormalization(epsilon=1e-9)(tf.constant(INPUTS), training=True)
    np.testing.assert_allclose(outputs, np.full((4, 1), 2 * RANK - 1), atol=1e-4)


def sparse_gradients():
    embedding = keras.layers.Embedding(2, 1, embeddings_initializer="zeros")
    model = keras.Sequential([keras.Input((), dtype="int32"), embedding])
    model.compile(sgd(), output_as_loss)
    model.fit(np.array([RANK]), np.zeros(1), verbose=0)
    assert model.get_weights()[0].ravel().tolist() == [-0.5, -0.5]


options_of_the_optimizer()
local_variables()
callbacks()
loading()
overflow_on_one_rank()
synchronised_batch_norm()
sparse_gradients()
print("all features work")
