import torch

from picosr.train.soap import Soap


def test_it_solves_a_correlated_regression_far_sooner_than_adam():
    torch.manual_seed(0)
    inputs = torch.linalg.qr(torch.randn(12, 12)).Q @ (
        torch.logspace(0, -2, 12)[:, None] * torch.randn(12, 200)
    )
    targets = torch.randn(3, 4, 12) @ inputs

    def final_loss(make):
        weights = torch.zeros(3, 4, 12, requires_grad=True)
        optimizer = make([{"params": [weights], "lr": 0.1}])
        for step in range(250):
            optimizer.param_groups[0]["lr"] = 0.1 * (1 - step / 250)
            optimizer.zero_grad()
            loss = (weights @ inputs - targets).square().mean()
            loss.backward()
            optimizer.step()
        return loss.item()

    assert final_loss(Soap) < final_loss(torch.optim.Adam) / 100
