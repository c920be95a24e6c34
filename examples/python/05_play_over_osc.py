"""Be the keyboard: play an arpeggio into a running show over OSC.

surprise-live --osc-in 9001
python 05_play_over_osc.py [9001]
"""

import sys
import time

from pythonosc.udp_client import SimpleUDPClient

show = SimpleUDPClient("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 9001)
show.send_message("/reset", [])
for pitch in [60, 64, 67, 72, 67, 64, 61]:
    show.send_message("/note", [pitch, 80])
    time.sleep(0.2)
    show.send_message("/note", [pitch, 0])
