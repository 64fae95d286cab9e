"""The shield's decisions, seen from a ROS client."""

import math
import signal

from robot import MISSION, forward, odometry
from std_msgs.msg import Bool, Float64, String


def test_before_any_input_the_robot_is_held_but_nothing_latches(robot):
    robot.start()
    robot.stream("cmd_vel_nav", forward(0.5))
    robot.expect_diagnosis("node", "waiting for /odom")
    assert robot.next_speeds(20) == {0.0}
    assert set(robot.speeds()) == {0.0}
    robot.drive()
    assert "latched" not in robot.words("stlshield/mode")


def test_a_silent_sensor_is_unknown_and_stops_the_robot(robot):
    robot.start()
    robot.listen("stlshield/rules/speed/robustness", Float64)
    robot.listen("stlshield/rules/speed/verdict", String)
    robot.drive()
    robot.until(lambda: robot.words("stlshield/rules/speed/robustness")[-1:] == [0.5])
    del robot.streams["odom"]
    robot.until(lambda: robot.words("stlshield/rules/speed/verdict")[-1:] == ["unknown"])
    robot.until(lambda: math.isnan(robot.words("stlshield/rules/speed/robustness")[-1]))
    robot.expect("stop", speed=0.0)
    robot.expect_diagnosis("signal v", "no sample from /odom")


def test_an_estop_gives_an_explicit_stop_that_lasts_until_a_reset(robot):
    robot.start()
    robot.drive()
    robot.stream("estop", Bool(data=True))
    robot.expect("latched", speed=0.0)
    refusal = robot.reset()
    assert (refusal.success, refusal.message) == (False, "refused: estop is still violated")

    robot.stream("estop", Bool(data=False))
    robot.until(lambda: robot.diagnosis("rule estop").startswith("satisfied"))
    assert robot.next_speeds(30) == {0.0}
    assert robot.reset().success
    robot.expect("pass", speed=0.5)


def test_an_estop_is_also_heard_on_a_port_that_no_flood_can_fill(robot):
    signals = "  bumper: {topic: bumper, field: data}\n  level: {topic: level, field: data, max_age: never}\nrules:"
    robot.start(mission=MISSION.replace("rules:", signals).replace("not pressed", "not pressed and not bumper"))
    robot.stream("bumper", Bool(data=False))
    robot.stream("level", Float64())
    robot.drive()
    robot.until(lambda: robot.node.count_subscribers("/level") > 0)
    for topic, count in {"/estop": 2, "/bumper": 2, "/odom": 1, "/level": 1}.items():
        robot.until(lambda topic=topic, count=count: robot.node.count_subscribers(topic) == count)


def test_a_command_that_holds_nan_brakes_and_is_reported(robot):
    robot.start()
    robot.drive()
    robot.stream("cmd_vel_nav", forward(math.nan))
    robot.expect("stop", speed=0.0)
    robot.expect_diagnosis("node", "/cmd_vel_nav: the command holds NaN")
    assert set(robot.speeds()) <= {0.0, 0.5}


def test_the_last_command_before_exit_is_a_stop(robot):
    robot.start()
    robot.drive()
    robot.shield.send_signal(signal.SIGTERM)
    robot.until(lambda: robot.shield.poll() is not None and robot.speeds()[-1] == 0.0)


def test_a_shadow_shield_does_not_even_advertise_the_output(robot):
    robot.start(mission=MISSION + "  mode: shadow\n")
    robot.stream("odom", odometry(2.0))
    robot.expect_diagnosis("node", "stop: speed is violated")
    assert robot.node.count_publishers("/cmd_vel") == 0
