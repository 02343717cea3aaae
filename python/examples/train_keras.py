"""horovodrun -np 2 -H localhost:2 python train_keras.py"""

import digits
import horovod.tensorflow.keras as hvd
import keras

hvd.init()
images, labels, test_images, test_labels = digits.load(hvd.rank(), hvd.size())

# Each rank starts elsewhere, and then takes rank 0's weights.
keras.utils.set_random_seed(hvd.rank())
model = keras.Sequential(
    [keras.Input((64,)), keras.layers.Dense(32, "tanh"), keras.layers.Dense(10)]
)
loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
optimizer = keras.optimizers.SGD(digits.LEARNING_RATE, momentum=0.5)

# Horovod's operations cannot be compiled by XLA, which Keras would choose on a GPU.
model.compile(hvd.DistributedOptimizer(optimizer), loss, jit_compile=False)
model.fit(
    images,
    labels,
    batch_size=digits.BATCH // hvd.size(),
    epochs=digits.EPOCHS,
    shuffle=False,
    callbacks=[hvd.callbacks.BroadcastGlobalVariablesCallback(root_rank=0)],
    verbose=0,
)

digits.report(hvd.rank(), model(test_images).numpy(), test_labels, model.get_weights())
