"""The program in each puppet, which carries out the supervisor's tasks in its browser."""
