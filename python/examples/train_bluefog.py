"""bfrun -np 4 python train_bluefog.py"""

import bluefog.torch as bf
import digits
import torch

bf.init()
images, labels, test_images, test_labels = map(torch.tensor, digits.load(bf.rank(), bf.size()))

model = torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.Tanh(), torch.nn.Linear(32, 10))
bf.broadcast_parameters(model.state_dict(), root_rank=0)

# At each step a rank averages its weights with its neighbours', not with everyone's.
optimizer = torch.optim.SGD(model.parameters(), lr=digits.LEARNING_RATE, momentum=0.5)
optimizer = bf.DistributedAdaptWithCombineOptimizer(optimizer, model)

share = digits.BATCH // bf.size()
for _ in range(digits.EPOCHS):
    for batch, answers in zip(images.split(share), labels.split(share)):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(batch), answers).backward()
        optimizer.step()

bf.allreduce_parameters(model.state_dict())
model.eval()
weights = [weight.detach().numpy() for weight in model.parameters()]
digits.report(bf.rank(), model(test_images).detach().numpy(), test_labels.numpy(), weights)
