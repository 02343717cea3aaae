"""horovodrun -np 2 -H localhost:2 python train_torch.py"""

import digits
import horovod.torch as hvd
import torch

hvd.init()
images, labels, test_images, test_labels = map(torch.tensor, digits.load(hvd.rank(), hvd.size()))

# Each rank starts elsewhere, and then takes rank 0's weights.
torch.manual_seed(hvd.rank())
model = torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.Tanh(), torch.nn.Linear(32, 10))
hvd.broadcast_parameters(model.state_dict(), root_rank=0)

optimizer = torch.optim.SGD(model.parameters(), lr=digits.LEARNING_RATE, momentum=0.5)
optimizer = hvd.DistributedOptimizer(optimizer, model.named_parameters())

share = digits.BATCH // hvd.size()
for _ in range(digits.EPOCHS):
    for batch, answers in zip(images.split(share), labels.split(share)):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(batch), answers).backward()
        optimizer.step()

weights = [weight.detach().numpy() for weight in model.parameters()]
digits.report(hvd.rank(), model(test_images).detach().numpy(), test_labels.numpy(), weights)
