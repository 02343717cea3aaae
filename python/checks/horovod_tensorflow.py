"""Horovod must average gradients, under a tape and in Keras's `fit`.

Arguments: the number of ranks, then --nccl if that must be built in, or --gpu to run there.
"""

import sys

import horovod.tensorflow as hvd
import horovod.tensorflow.keras as hvd_keras
import numpy as np
import tensorflow as tf


def expect(what: str, found: tf.Tensor, wanted: float) -> None:
    if not np.all(np.asarray(found) == wanted):
        sys.exit(f"{what} on rank {hvd.rank()} gave {np.asarray(found).tolist()}, not {wanted}")


def one_weight() -> tf.keras.Model:
    """Each rank starts from another value."""
    start = tf.keras.initializers.Constant(hvd.rank())
    layer = tf.keras.layers.Dense(1, use_bias=False, kernel_initializer=start)
    return tf.keras.Sequential([tf.keras.Input((1,)), layer])


def check() -> None:
    # The loss is the output, so a rank's gradient is its input.
    inputs = np.full((2, 1), hvd.rank() + 1, np.float32)
    mean = (hvd.size() + 1) / 2

    model = one_weight()
    hvd.broadcast_variables(model.variables, root_rank=0)
    expect("the broadcast", model.get_weights()[0], 0)
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(model(inputs))
    gradients = hvd.DistributedGradientTape(tape).gradient(loss, model.trainable_variables)
    expect("the tape", gradients[0], mean)

    model = one_weight()
    optimizer = hvd_keras.DistributedOptimizer(tf.keras.optimizers.SGD(1.0))
    model.compile(optimizer, loss=lambda _, output: output, jit_compile=False)
    broadcast = hvd_keras.callbacks.BroadcastGlobalVariablesCallback(0)
    model.fit(inputs, inputs, batch_size=1, callbacks=[broadcast], verbose=0)
    expect("fit", model.get_weights()[0], -2 * mean)


def main() -> None:
    hvd.init()
    if hvd.size() != int(sys.argv[1]) or not (hvd.mpi_enabled() and hvd.gloo_built()):
        sys.exit("the ranks did not find each other through MPI, or Gloo is missing")
    if "--nccl" in sys.argv and not hvd.nccl_built():
        sys.exit("NCCL is missing")
    gpus = tf.config.list_physical_devices("GPU")
    tf.config.set_visible_devices(gpus[hvd.local_rank()] if "--gpu" in sys.argv else [], "GPU")
    check()
    if hvd.rank() == 0:
        print(f"check passed: a tape and Keras's fit on {hvd.size()} ranks")


main()
