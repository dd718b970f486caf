//! Turns the movements of a mouse or of fingers into what the user means.

use warplens_profile::Window;

use super::viewport::Viewport;

/// A press that moves less than this is a click.
const CLICK_PIXELS: f64 = 5.0;

/// In CSS pixels from the canvas's corner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intent {
    Hover,
    /// Show this window, and scroll the lanes to this height.
    Move(Window, f64),
    /// Select a stretch of time. `is_new` is set once a drag.
    Stretch {
        window: Window,
        is_new: bool,
    },
    Click(Point),
}

/// Where the timeline is.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    pub viewport: Viewport,
    pub scroll: f64,
}

#[derive(Debug, Default)]
pub struct Gesture {
    pointers: Vec<(i32, Point)>,
    /// Taken whenever a pointer comes or goes. Moves count from here, so that rounding cannot add up.
    grip: Option<(Pose, Point, f64)>,
    selects: bool,
    has_moved: bool,
}

impl Gesture {
    /// With `selects`, dragging selects a stretch of time instead of panning.
    pub fn press(&mut self, pointer: i32, at: Point, pose: Pose, selects: bool) {
        self.pointers.retain(|(id, _)| *id != pointer);
        self.pointers.push((pointer, at));
        let is_alone = self.pointers.len() == 1;
        (self.selects, self.has_moved) = (selects && is_alone, !is_alone);
        self.take_grip(pose);
    }

    pub fn drag(&mut self, pointer: i32, to: Point) -> Option<Intent> {
        let Some((_, at)) = self.pointers.iter_mut().find(|(id, _)| *id == pointer) else { return Some(Intent::Hover) };
        *at = to;
        let ((Pose { viewport, scroll }, from, first_spread), (centre, spread)) =
            (self.grip?, self.centre_and_spread()?);
        if !self.has_moved && (centre.x - from.x).hypot(centre.y - from.y) < CLICK_PIXELS {
            return None;
        }
        let is_new = !std::mem::replace(&mut self.has_moved, true);
        Some(if self.selects {
            let time = |x: f64| viewport.time(x.clamp(0.0, viewport.width));
            Intent::Stretch { window: Window::new(time(from.x.min(centre.x)), time(from.x.max(centre.x))), is_new }
        } else {
            Intent::Move(viewport.moved(from.x, centre.x, first_spread / spread), scroll + from.y - centre.y)
        })
    }

    pub fn release(&mut self, pointer: i32, pose: Pose) -> Option<Intent> {
        let (_, at) = self.pointers.remove(self.pointers.iter().position(|(id, _)| *id == pointer)?);
        self.take_grip(pose);
        (!self.has_moved).then_some(Intent::Click(at))
    }

    fn take_grip(&mut self, pose: Pose) {
        self.grip = self.centre_and_spread().map(|(centre, spread)| (pose, centre, spread));
    }

    fn centre_and_spread(&self) -> Option<(Point, f64)> {
        let (&(_, first), &(_, last)) = (self.pointers.first()?, self.pointers.last()?);
        let centre = Point { x: first.x.midpoint(last.x), y: first.y.midpoint(last.y) };
        Some((centre, (first.x - last.x).hypot(first.y - last.y).max(CLICK_PIXELS)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pose() -> Pose {
        Pose { viewport: Viewport::new(Window::new(0, 10_000), 1000.0), scroll: 50.0 }
    }

    fn at(x: f64, y: f64) -> Point {
        Point { x, y }
    }

    #[test]
    fn a_shaky_press_is_a_click_and_a_drag_is_not() {
        let mut gesture = Gesture::default();
        assert_eq!(gesture.drag(1, at(5.0, 5.0)), Some(Intent::Hover));
        gesture.press(1, at(100.0, 40.0), pose(), false);
        assert_eq!(gesture.drag(1, at(102.0, 41.0)), None);
        assert_eq!(gesture.release(1, pose()), Some(Intent::Click(at(102.0, 41.0))));

        gesture.press(1, at(100.0, 40.0), pose(), false);
        assert_eq!(gesture.drag(1, at(80.0, 30.0)), Some(Intent::Move(Window::new(200, 10_200), 60.0)));
        assert_eq!(gesture.release(1, pose()), None);
    }

    #[test]
    fn a_pinch_keeps_the_times_under_both_fingers() {
        let mut gesture = Gesture::default();
        gesture.press(1, at(200.0, 40.0), pose(), false);
        gesture.press(2, at(400.0, 40.0), pose(), false);
        assert_eq!(gesture.drag(2, at(600.0, 40.0)), Some(Intent::Move(Window::new(1000, 6000), 50.0)));
        assert_eq!([gesture.release(2, pose()), gesture.release(1, pose())], [None; 2]);
    }

    #[test]
    fn a_stretch_can_be_drawn_backwards() {
        let mut gesture = Gesture::default();
        gesture.press(1, at(300.0, 5.0), pose(), true);
        assert_eq!(
            gesture.drag(1, at(200.0, 5.0)),
            Some(Intent::Stretch { window: Window::new(2000, 3000), is_new: true })
        );
        assert_eq!(
            gesture.drag(1, at(-50.0, 5.0)),
            Some(Intent::Stretch { window: Window::new(0, 3000), is_new: false })
        );
    }
}
