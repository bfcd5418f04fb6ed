def test_the_wait_for_hellos_goes_on_while_answers_keep_coming(net):
    n = net("bearings")
    n.hold = lambda label: label.endswith(">plant hello")
    n.open()
    for frame in list(n.held):
        n.advance(7).deliver(frame).run()
    n.release()
    assert (n["plant"].outcome, n["plant"].codes("exception")) == ("committed", [])
