"""horovodrun -np 2 -H localhost:2 python train_tape.py"""

import digits
import horovod.tensorflow as hvd
import keras
import tensorflow as tf

hvd.init()
images, labels, test_images, test_labels = digits.load(hvd.rank(), hvd.size())

# Each rank starts elsewhere, and then takes rank 0's weights.
keras.utils.set_random_seed(hvd.rank())
model = keras.Sequential(
    [keras.Input((64,)), keras.layers.Dense(32, "tanh"), keras.layers.Dense(10)]
)
loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
optimizer = keras.optimizers.SGD(digits.LEARNING_RATE, momentum=0.5)
hvd.broadcast_variables(model.variables, root_rank=0)


def step(batch: tf.Tensor, answers: tf.Tensor) -> None:
    with tf.GradientTape() as tape:
        value = loss(answers, model(batch))
    gradients = hvd.DistributedGradientTape(tape).gradient(value, model.trainable_variables)
    optimizer.apply_gradients(zip(gradients, model.trainable_variables))


compiled_step = tf.function(step)
batches = tf.data.Dataset.from_tensor_slices((images, labels)).batch(digits.BATCH // hvd.size())
for batch, answers in batches.repeat(digits.EPOCHS):
    compiled_step(batch, answers)

digits.report(hvd.rank(), model(test_images).numpy(), test_labels, model.get_weights())
